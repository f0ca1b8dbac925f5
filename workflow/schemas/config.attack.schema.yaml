$defs:
  attack_grid:
    type: object
    additionalProperties: false
    # Each is a value, or a list of values to try.
    properties: &settings
      batch: &count
        {type: [integer, array], minimum: 1, minItems: 1,
         items: {type: integer, minimum: 1}}
      draws: *count
      epochs: *count
      passes: *count
      samples: *count
      stage_length: *count
      stages: *count
      steps: *count
      width: *count
      rate: &rate
        {type: [number, array], exclusiveMinimum: 0, minItems: 1,
         items: {type: number, exclusiveMinimum: 0}}
      linf_rate: *rate
      step: *rate
      temperature: *rate
      cutoff: &weight
        {type: [number, array], minimum: 0, minItems: 1,
         items: {type: number, minimum: 0}}
      diversity: *weight
      margin: *weight
      negligible:
        {type: [number, array], minimum: 0, exclusiveMaximum: 1, minItems: 1,
         items: {type: number, minimum: 0, exclusiveMaximum: 1}}
      decay: &switch
        {type: [boolean, array], minItems: 1,
         items: {type: boolean}}
      all_pairs: *switch
      variance_reduction: *switch
      towards:
        {type: [integer, array], minimum: 0, maximum: 1, minItems: 1,
         items: {type: integer, minimum: 0, maximum: 1}}
      output:
        {type: [string, array], pattern: "^(random|last)$", description: random or last, minItems: 1,
         items: {type: string, pattern: "^(random|last)$", description: random or last}}
type: object
properties:
  attack:
    type: object
    additionalProperties: false
    properties:
      models:
        type: array
        minItems: 1
        uniqueItems: true
        items: &name
          type: string
          pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]*$"
          description: a name of letters, digits and _ . - that starts with a letter or digit
      side: {type: integer, minimum: 16, maximum: 1024}
      seeds: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 0}}
      images:
        type: object
        additionalProperties: false
        properties:
          path: {type: [string, "null"], minLength: 1}
          files: {type: array, items: {type: string, minLength: 1}}
          url: {type: string}
          sha256: {type: [string, "null"]}
          classes: {type: array, minItems: 2, maxItems: 2, uniqueItems: true, items: {type: string}}
      splits:
        type: object
        additionalProperties: false
        properties:
          finetune: &two_or_more {type: integer, minimum: 2}
          fit: *two_or_more
          tune: *two_or_more
          evaluate: *two_or_more
      finetune:
        type: object
        additionalProperties: false
        properties:
          epochs: {type: integer, minimum: 1}
          batch: *two_or_more
          head_rate: &positive {type: number, exclusiveMinimum: 0}
          backbone_rate: {type: number, minimum: 0}
          precision: {enum: [float32, float64]}
      budget:
        type: object
        additionalProperties: false
        properties:
          linf: {type: number, exclusiveMinimum: 0, maximum: 255}
          l2_at_224: *positive
          share: &share {type: number, minimum: 0.0001, maximum: 1}
      rows: {type: array, minItems: 1, uniqueItems: true, items: *name}
      curve:
        type: object
        additionalProperties: false
        properties:
          methods: {type: array, uniqueItems: true, items: *name}
          shares: {type: array, uniqueItems: true, items: *share}
          seeds: &first_seeds {type: [integer, "null"], minimum: 1}
      longer:
        type: object
        additionalProperties: false
        properties:
          methods: {type: array, uniqueItems: true, items: *name}
          seeds: *first_seeds
      passes: {type: integer, minimum: 1}
      precision: {enum: [auto, float32, bfloat16]}
      checkpoint_seconds: {type: number, minimum: 0}
      methods:
        type: object
        additionalProperties:
          type: object
          additionalProperties: false
          required: [algorithm]
          properties:
            grids: {type: [array, "null"], items: {$ref: "#/$defs/attack_grid"}}
            algorithm: {enum: [csht, exact, anchored-csht, df-uap, hp-uap, nag, noise]}
            seeds: *first_seeds
            marks:
              {type: array, uniqueItems: true,
               items: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}}
            <<: *settings
