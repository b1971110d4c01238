"""Prints what a station republishes. Usage: subscriber.py ENDPOINT"""

import sys
from collections import Counter

import zmq
from wire_pb2 import Message, Packet

socket = zmq.Context().socket(zmq.SUB)
socket.connect(sys.argv[1])
socket.subscribe(b"")  # Or one product, such as b"classes".

while True:
    product, envelope, pixels = socket.recv_multipart()
    packet = Packet.FromString(envelope)
    message = Message.FromString(packet.payload)
    source = f"{packet.vehicle.decode(errors='replace')!r} {packet.flight:016x}"
    if product == b"classes":
        counts = sorted(Counter(memoryview(pixels).cast("H")).items())
        print(source, "line", message.class_tile.first_line, dict(counts), flush=True)
    elif product == b"event":
        print(source, repr(message.event.text.decode(errors="replace")), flush=True)
