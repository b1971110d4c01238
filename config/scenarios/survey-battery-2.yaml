# The eastern half of a field, flown as ArduPilot flies a survey plan.
mission: ../missions/field-survey.yaml

survey:
  autopilot: ardupilot
  strips: 6
  first_strip: 4
  last_strip: 6

expect:
  mapped_share: {at_least: 0.95}
  turn_share: {at_most: 0.3}
