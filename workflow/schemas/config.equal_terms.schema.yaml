properties:
  equal_terms:
    type: object
    additionalProperties: false
    properties:
      seeds: {$ref: "#/properties/seeds"}
      split: {$ref: "#/properties/split"}
      thinned_share: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      max_words: &count_or_null {type: [integer, "null"], minimum: 1}
      passes: &count {type: integer, minimum: 1}
      grid_points: *count
      tuning: {$ref: "#/properties/tuning"}
      references: &names {type: array, items: {type: string}, uniqueItems: true}
      grids: {$ref: "#/properties/grids"}
      tracks:
        type: object
        propertyNames: {pattern: "^(?!.*_thinned$)\\w+$", description: "a word that does not end in _thinned"}
        additionalProperties:
          type: object
          additionalProperties: false
          required: [title, datasets, scaling, control, methods]
          properties:
            title: {type: string}
            datasets: *names
            scaling: {$ref: "#/properties/scaling"}
            max_weights: *count_or_null
            fourier:
              type: [object, "null"]
              additionalProperties: false
              required: [D, bandwidth]
              properties: {D: *count, bandwidth: {type: number, exclusiveMinimum: 0}}
            control: {type: string}
            methods: {$ref: "#/properties/methods"}
            grids: {$ref: "#/properties/grids"}
