#!/usr/bin/env python3
"""A worker of kernel-bench 0.2.0, replayed from one real request and reply of each kind.

Like the real one, it ignores fields that it does not know. It exits with the reason for a request
that the real one would refuse or misread.
"""

import json
import socket
import sys
from pathlib import Path

lines = Path(__file__).with_name("worker_0.2.0.jsonl").read_text().splitlines()
recorded = {
    request["kind"]: (request, reply)
    for request, reply in zip(map(json.loads, lines[::2]), lines[1::2], strict=True)
}
DESCRIBE, PRECOMPILE, PREPARE, PREPARE_CONTROL, FIRST_CALL, SAMPLE, LAST_CALL = 0, 1, 3, 4, 5, 6, 7
# A request of each of these kinds must come after one of the kinds beside it.
FOLLOWS = {
    PRECOMPILE: {DESCRIBE, PREPARE},
    FIRST_CALL: {PREPARE},
    SAMPLE: {FIRST_CALL, PREPARE_CONTROL},
    LAST_CALL: {FIRST_CALL},
}

seen = set()
channel = socket.socket(fileno=3).makefile("rw")
for line in channel:
    request = json.loads(line)
    kind = request["kind"]
    if kind not in recorded:
        sys.exit(f"0.2.0 does not know request {kind}")
    if kind in FOLLOWS and not seen & FOLLOWS[kind]:
        sys.exit(f"request {kind} came too early")
    then, reply = recorded[kind]
    for field, value in then.items():
        if type(request.get(field)) is not type(value):
            sys.exit(f"request {kind} lacks {field}, or has it in another type")
    if request["version"] != then["version"]:
        sys.exit(f"0.2.0 does not speak protocol {request['version']}")
    if kind == PREPARE and not then["problems"][0].items() <= request["problems"][0].items():
        sys.exit("0.2.0 would read another problem")
    seen.add(kind)
    print(reply, file=channel, flush=True)
