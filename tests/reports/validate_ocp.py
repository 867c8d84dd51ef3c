"""validate_ocp.py FOLDER FILE: holds each line of FILE to the schema in FOLDER. Needs jsonschema 4.18."""

import json
import sys
from pathlib import Path

from jsonschema import Draft202012Validator
from referencing import Registry

schemas = {s["$id"]: s for s in (json.loads(path.read_text()) for path in Path(sys.argv[1]).glob("*.json"))}
# A registry of one's own never downloads what it lacks.
validator = Draft202012Validator(
    schemas["https://github.com/opencomputeproject/ocp-diag-core/output"],
    registry=Registry().with_contents(schemas.items()),
)
with Path(sys.argv[2]).open(encoding="utf-8") as lines:
    for line in lines:
        validator.validate(json.loads(line))
