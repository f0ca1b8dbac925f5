$schema: "https://json-schema.org/draft/2020-12/schema"
description: Keys of the `sharded` target.
properties:
  shards: {type: [string, integer, "null"]}
  sharded:
    type: object
    additionalProperties: false
    properties:
      kernel: {enum: [additive, auto, linear, rbf, adaptive, card]}
      k: {type: [integer, "null"], minimum: 1}
      ridge: {type: [number, "null"], minimum: 0}
      D: {type: integer, minimum: 1}
      bandwidth: {type: number, exclusiveMinimum: 0}
      sample_rows: {type: [integer, "null"], minimum: 100}
      scheduler: {type: [string, "null"]}
      seed: {type: integer, minimum: 0}
