// A libnvidia-ml.so.1 built from NVIDIA's header, so that it checks the plugin's own constants and layouts.
// It has a GPU that a cgroup hides and one that is healthy, but for the words in FAKE_NVML.
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#pragma GCC visibility push(default)
#include <nvml.h>
#pragma GCC visibility pop

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

bool is(const char* word) { return std::strstr(std::getenv("FAKE_NVML"), word) != nullptr; }

char handles[2];
auto* const whole = reinterpret_cast<nvmlDevice_t>(&handles[0]);
auto* const instance = reinterpret_cast<nvmlDevice_t>(&handles[1]);

nvmlReturn_t state() {
  if (is("lost")) return NVML_ERROR_GPU_IS_LOST;
  if (is("mute")) return NVML_ERROR_UNKNOWN;
  return is("bare") ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

template <class Value>
nvmlReturn_t give(Value* to, auto value) {
  *to = static_cast<Value>(value);
  return state();
}

nvmlReturn_t spell(char* to, unsigned size, const char* text) {
  std::snprintf(to, size, "%s", text);
  return state();
}

long long field_value(const nvmlFieldValue_t& field) {
  switch (field.fieldId) {
    case NVML_FI_DEV_MEMORY_TEMP:
      return 50;
    case NVML_FI_DEV_POWER_INSTANT:
      return is("old") ? -1 : 123500;
    case NVML_FI_DEV_RETIRED_SBE:
      return 5;
    case NVML_FI_DEV_RETIRED_DBE:
      return 2;
    case NVML_FI_DEV_RETIRED_PENDING:
      return 1;
    case NVML_FI_DEV_NVLINK_LINK_COUNT:
      return 4;
    case NVML_FI_DEV_NVSWITCH_CONNECTED_LINK_COUNT:
      return is("switch") ? 4 : 0;
    case NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY:
      return is("asleep") ? -1 : field.scopeId + 0LL;
    case NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY:
      return is("asleep") ? -1 : 10;
    case NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS:
      return 100;
    case NVML_FI_DEV_NVLINK_GET_STATE:
      return is("asleep") ? NVML_NVLINK_STATE_SLEEP : NVML_NVLINK_STATE_INACTIVE;
    case NVML_FI_DEV_TEMPERATURE_SLOWDOWN_TLIMIT:
      return -2;
    default:
      return -1;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// readability-named-parameter)
nvmlReturn_t nvmlInit_v2() { return is("unloaded") ? NVML_ERROR_DRIVER_NOT_LOADED : NVML_SUCCESS; }
const char* nvmlErrorString(nvmlReturn_t) { return "the fake library's error"; }
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 2;
  return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  *device = whole;
  if (index == 0) return NVML_ERROR_NO_PERMISSION;
  return is("gone") ? NVML_ERROR_GPU_IS_LOST : NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t, unsigned* count) {
  return give(count, is("mig") ? 7 : 0);
}
nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t, unsigned index, nvmlDevice_t* device) {
  return index == 3 ? give(device, instance) : NVML_ERROR_NOT_FOUND;
}
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* to, unsigned size) {
  return spell(to, size, device == whole ? "GPU-aa" : "MIG-bb");
}
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t, char* to, unsigned size) { return spell(to, size, "Fake"); }
nvmlReturn_t nvmlDeviceGetSerial(nvmlDevice_t, char* to, unsigned size) { return spell(to, size, "17"); }
nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t, char* to, unsigned size) {
  return spell(to, size, "96.0");
}
nvmlReturn_t nvmlSystemGetDriverVersion(char* to, unsigned size) { return spell(to, size, "580.1"); }
nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t, nvmlPciInfo_t* pci) {
  return give(pci, nvmlPciInfo_t{.domain = 1, .bus = 0xab, .device = 2});
}
nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t, unsigned* limit) { return give(limit, 700000); }
nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t, nvmlTemperatureThresholds_t which,
                                               unsigned* to) {
  return which == NVML_TEMPERATURE_THRESHOLD_SLOWDOWN && !is("margin") ? give(to, 89)
                                                                       : NVML_ERROR_NOT_SUPPORTED;
}
nvmlReturn_t nvmlDeviceGetMarginTemperature(nvmlDevice_t, nvmlMarginTemperature_t* margin) {
  return margin->version == nvmlMarginTemperature_v1 ? give(&margin->marginTemperature, 45)
                                                     : NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
}
nvmlReturn_t nvmlDeviceGetMaxPcieLinkGeneration(nvmlDevice_t, unsigned* to) { return give(to, 5); }
nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t, unsigned* to) { return give(to, 16); }
nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t, unsigned* to) { return give(to, 4); }
nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t, unsigned* to) { return give(to, 8); }
nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t, nvmlTemperatureSensors_t sensor, unsigned* to) {
  return give(to, sensor == NVML_TEMPERATURE_GPU ? 40 : 0);
}
nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t, unsigned* to) { return give(to, 99000); }
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t, nvmlClockType_t clock, unsigned* to) {
  return give(to, (clock == NVML_CLOCK_SM) * 1980 + (clock == NVML_CLOCK_MEM) * 2619);
}
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t, unsigned long long* reasons) {
  return give(reasons, is("idle") * nvmlClocksEventReasonGpuIdle |
                           is("capped") * nvmlClocksEventReasonSwPowerCap |
                           is("warm") * nvmlClocksEventReasonSwThermalSlowdown |
                           is("hot") * nvmlClocksThrottleReasonHwThermalSlowdown |
                           is("slowed") * nvmlClocksThrottleReasonHwSlowdown |
                           is("braked") * nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
}
nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t, nvmlMemoryErrorType_t type, nvmlEccCounterType_t span,
                                         unsigned long long* to) {
  return give(to, (span == NVML_AGGREGATE_ECC) * 1000 + (type == NVML_MEMORY_ERROR_TYPE_CORRECTED) * 3);
}
nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t, unsigned* corrected, unsigned* uncorrected,
                                       unsigned* pending, unsigned* failed) {
  *corrected = 1;
  *uncorrected = 2;
  *pending = 0;
  return is("old") ? NVML_ERROR_NOT_SUPPORTED : give(failed, 1);
}
nvmlReturn_t nvmlDeviceGetPcieReplayCounter(nvmlDevice_t, unsigned* to) { return give(to, 6); }
nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t, unsigned link, nvmlEnableState_t* active) {
  return give(active, !is("unplugged") && (link != 3 || !is("inactive")));
}
nvmlReturn_t nvmlDeviceGetNvLinkRemoteDeviceType(nvmlDevice_t, unsigned, nvmlIntNvLinkDeviceType_t* type) {
  return give(type, is("bridge") ? NVML_NVLINK_DEVICE_TYPE_GPU : NVML_NVLINK_DEVICE_TYPE_UNKNOWN);
}
nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t, int, nvmlFieldValue_t* field) {
  const long long value = field_value(*field);
  field->value.ullVal = ~0ULL;
  field->valueType = value < 0 ? NVML_VALUE_TYPE_SIGNED_INT : NVML_VALUE_TYPE_UNSIGNED_INT;
  field->nvmlReturn = value == -1 ? NVML_ERROR_NOT_SUPPORTED : give(&field->value.siVal, value);
  return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                     nvmlProcessInfo_t*) {
  if (device == instance || state() != NVML_SUCCESS) return give(count, 0);
  *count = 2;
  return NVML_ERROR_INSUFFICIENT_SIZE;
}
nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  return give(memory, nvmlMemory_v2_t{.total = 1000, .reserved = 100, .free = device == whole ? 600U : 900U});
}
nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t* set) {
  return give(set, reinterpret_cast<nvmlEventSet_t>(handles));
}
nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t, unsigned long long types, nvmlEventSet_t) {
  return types == nvmlEventTypeXidCriticalError ? state() : NVML_ERROR_INVALID_ARGUMENT;
}
// Gives each number after "xids" once.
nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t, nvmlEventData_t* event, unsigned) {
  static char* next = is("xids") ? std::strstr(std::getenv("FAKE_NVML"), "xids") + 4 : nullptr;
  if (next == nullptr || *next == '\0') return NVML_ERROR_TIMEOUT;
  return give(event, nvmlEventData_t{.eventType = nvmlEventTypeXidCriticalError,
                                     .eventData = std::strtoull(next, &next, 10)});
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// readability-named-parameter)
