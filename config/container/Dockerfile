# From the top of a clone:
#
#   git archive HEAD | docker build -t gpuvet -f config/container/Dockerfile -
#   docker run --rm --gpus all gpuvet qualify
#
# Kernels are compiled at run time, so the image needs the vendor's runtime compiler and headers. For AMD GPUs,
# add --build-arg BASE=rocm/dev-ubuntu-24.04:6.3.3-complete, and run with --device /dev/kfd --device /dev/dri
# and a --group-add for the group that owns those.
ARG BASE=nvidia/cuda:13.0.0-devel-ubuntu24.04

FROM ${BASE} AS build
COPY . /source
RUN /source/scripts/setup run && cmake --install /source/build --prefix /opt/gpuvet

FROM ${BASE}
COPY --from=build /opt/gpuvet /opt/gpuvet
# `utility` brings in NVML, for the telemetry.
ENV PATH=/opt/gpuvet/bin:${PATH} XDG_CACHE_HOME=/tmp NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 65534:65534
ENTRYPOINT ["gpuvet"]
CMD ["qualify"]
