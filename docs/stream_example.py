"""Sends a camera's lines to swathed. Usage: stream_example.py ENDPOINT FILE LINE_BYTES"""

import sys

import zmq

endpoint, path, line_bytes = sys.argv[1:]
with zmq.Context() as context, context.socket(zmq.PUSH) as vehicle, open(path, "rb") as camera:
    vehicle.connect(endpoint)
    while line := camera.read(int(line_bytes)):  # Your SDK's next frame.
        vehicle.send(line)
    vehicle.send(b"")  # Ends the flight.
