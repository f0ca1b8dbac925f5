$schema: "https://json-schema.org/draft/2020-12/schema"
description: Keys of the `sharded` target.
properties:
  shards: {type: [string, integer, "null"]}
  sharded:
    type: object
    additionalProperties: false
    properties:
      kernel: {enum: [linear, rbf, adaptive]}
      k: {type: [integer, "null"], minimum: 1}
      ridge: {type: [number, "null"], minimum: 0}
      D: {type: integer, minimum: 1}
      bandwidth: {type: number, exclusiveMinimum: 0}
      sample_rows: {type: integer, minimum: 100}
      seed: {type: integer, minimum: 0}
