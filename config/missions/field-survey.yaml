# A drone whose survey plan starts and stops the camera. Add the model, the sensor, the endpoint and
# camera.field_of_view_deg, and name the autopilot's port.
vehicle: drone

pose:
  mavlink: /dev/ttyTHS1

autopilot:
  camera: true
  messages: true

capture:
  only_armed: true
  least_altitude_m: 20

link:
  health_every_s: 2

tile:
  lines: 16
