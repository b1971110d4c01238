# The western half of a field, flown as PX4 flies a survey plan.
mission: ../missions/field-survey.yaml

survey:
  autopilot: px4
  strips: 6
  first_strip: 1
  last_strip: 3

expect:
  turn_share: {at_most: 0.1}
