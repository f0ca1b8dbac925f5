$schema: "https://json-schema.org/draft/2020-12/schema"
description: Keys of the `compare` target. `sharded` shares label, positive, drop and categories.
properties:
  data: &file {type: [string, integer, "null"]}
  predict: *file
  label: &column {type: [string, integer, "null"]}
  time: *column
  group: *column
  id: *column
  positive: &several {type: [string, number, boolean, array, "null"], items: {type: [string, number, boolean]}}
  drop: *several
  categories: *several
  header: {type: [boolean, "null"]}
  dayfirst: {type: [boolean, "null"]}
  decimal: {enum: [".", ",", null]}
  encoding: {type: [string, "null"]}
  sheet: {type: [string, integer, "null"]}
  compare:
    type: object
    additionalProperties: false
    properties:
      methods: {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
      seed: {type: integer, minimum: 0}
      test_share: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      cv: {type: [integer, "null"], minimum: 2}
      folds: {type: integer, minimum: 2}
      alert_budget: {type: number, exclusiveMinimum: 0, maximum: 1}
      max_rows: {type: [integer, "null"], minimum: 100}
      max_k: {type: integer, minimum: 1}
      max_D: {type: integer, minimum: 1}
      max_kernel_rows: {type: [integer, "null"], minimum: 100}
