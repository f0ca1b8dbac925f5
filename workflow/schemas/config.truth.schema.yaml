$schema: "https://json-schema.org/draft/2020-12/schema"
description: Keys of results/truth.csv.
properties:
  truth:
    type: object
    additionalProperties: false
    properties:
      traits: {type: integer, minimum: 1, maximum: 6}
