$schema: "https://json-schema.org/draft/2020-12/schema"
description: Keys of results/ranking.csv.
properties:
  ranking:
    type: object
    additionalProperties: false
    properties:
      tables: {type: array, items: {type: string}, uniqueItems: true}
      panels: {type: array, items: {type: string}, uniqueItems: true}
      methods:
        type: array
        minItems: 1
        uniqueItems: true
        items:
          enum: [auto, additive, additive-5, card-10, card-20, adaptive, logistic,
                 LightGBM, CatBoost, EBM, optbinning]
