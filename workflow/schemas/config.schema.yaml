# Every config.*.schema.yaml beside this file adds its own top-level keys.
type: object
additionalProperties: false
properties:
  name:
    type: [string, integer, "null"]
    pattern: "^(?!(csht|sht_auc|vrspam|adaoam|equal_terms|work|logs|benchmarks)$)\\w[\\w.-]*$"
    description: >-
      a free name for a folder. Use letters, digits and _ . - and start with a letter or digit.
      The names csht, sht_auc, vrspam, adaoam, equal_terms, work, logs and benchmarks are taken
  data_dirs: &names {type: array, items: {type: string}, uniqueItems: true}
  cache_dir: {type: string}
  recorded: {type: [string, "null"]}
  offline: {type: boolean}
  strict: {type: boolean}
  datasets: &some_names {<<: *names, minItems: 1}
  methods: *some_names
  seeds: &seeds {type: array, items: {type: integer, minimum: 0}, minItems: 1, uniqueItems: true}
  scaling: &scaling {type: array, items: {enum: [minmax, standard, center, unit]}}
  split: &split
    type: object
    additionalProperties: false
    properties:
      test_share: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      folds: {type: [integer, "null"], minimum: 2}
      positive_share: {type: [number, "null"], exclusiveMinimum: 0, exclusiveMaximum: 1}
      max_rows: {type: [integer, "null"], minimum: 1}
  fourier: &fourier
    type: object
    additionalProperties: false
    properties:
      methods: *names
      D_share: {type: number, exclusiveMinimum: 0}
      D: &count_or_null {type: [integer, "null"], minimum: 1}
      max_D: *count_or_null
      bandwidth: &axis {type: [array, string, number, boolean, "null"], minItems: 1}
      bandwidth_from: {type: [string, "null"]}
  tuning: &tuning
    type: object
    additionalProperties: false
    properties:
      measure: {enum: [auc, partial_auc, average_precision]}
      folds: {type: integer, minimum: 2}
      max_rows: *count_or_null
      exhaustive_rows: {type: integer, minimum: 0}
      rungs:
        type: array
        minItems: 1
        items:
          type: object
          additionalProperties: false
          properties:
            folds: *count_or_null
            budget: &share {type: number, exclusiveMinimum: 0, maximum: 1}
            keep: *share
  grids: &grids
    type: object
    additionalProperties: &grid {type: object, additionalProperties: *axis}

  solvers:
    type: object
    propertyNames: {pattern: "^.+:\\w+$", description: "of the form file.py:Class"}
    additionalProperties:
      type: [object, "null"]
      additionalProperties: false
      properties:
        grid: *grid
        name:
          type: string
          pattern: "^\\w[\\w .+-]*$"
          description: a name of letters, digits, spaces and _ . + - that starts with a letter or digit
        fourier: {type: boolean}
        joins: *names
        tracks: *some_names

  catalogue:
    type: object
    propertyNames: &plain_name
      pattern: "^\\w[\\w.:-]*$"
      description: "a name of letters, digits and _ . : - that starts with a letter or digit"
    additionalProperties:
      type: object
      additionalProperties: false
      required: [format, rows, features]
      if: {properties: {format: {const: synthetic}}}
      then: {required: [generator, positives]}
      else: {required: [positive]}
      dependentSchemas: {member: {required: [urls], properties: {urls: {maxItems: 1}}}}
      properties:
        <<: &copy
          format: {enum: [libsvm, table, parquet, matlab, builtin, synthetic]}
          files: *some_names
          rows: &count {type: integer, minimum: 1}
          features: *count
          positives: *count_or_null
          positive_share: {type: [number, "null"], exclusiveMinimum: 0, exclusiveMaximum: 1}
          positive: {anyOf: [{type: array, minItems: 1}, {enum: [even, random_half]}]}
          header: {type: boolean}
          label: {type: [integer, string]}
          matrix: {type: string}
          drop: {type: array, items: {type: [integer, string]}}
          categories: {type: array, items: {type: string}}
          markers: {type: string}
          note: {type: string}
          credit: {type: string}
        urls: &urls {type: array, items: {type: string, pattern: "^https?://", description: an http or https address}}
        mirrors: {type: array, items: *urls}
        sha256: {type: array, items: {type: [string, "null"], pattern: "^[0-9a-fA-F]{64}$", description: 64 hexadecimal digits}}
        member: {type: string, minLength: 1}
        page: {type: string}
        sample: *count_or_null
        sparse: {type: boolean}
        loader: {enum: [load_digits, load_breast_cancer, load_wine, load_iris]}
        published_as: {type: string}
        generator:
          type: object
          additionalProperties: false
          required: [support, shift]
          properties: {support: *count, shift: {type: number}}
        local_copy: {type: object, additionalProperties: false, required: [files], properties: *copy}

  experiments:
    type: object
    propertyNames: &identifier {pattern: "^\\w+$", description: "a name of letters, digits and _"}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        datasets: *some_names
        fallback: *names
        methods: *some_names
        seeds: *seeds
        more_seeds: {type: object, additionalProperties: {type: integer, minimum: 0}}
        scaling: *scaling
        split: *split
        fourier: *fourier
        tuning: *tuning
        grids: *grids

  studies:
    type: object
    propertyNames: *identifier
    additionalProperties:
      type: object
      additionalProperties: false
      required: [experiment]
      anyOf: [{required: [trace]}, {required: [sweep]}]
      properties:
        experiment: {type: string}
        datasets: *some_names
        methods: *some_names
        runs: *count_or_null
        tuned: {type: boolean}
        fixed: {type: object}
        trace: *count
        variance: {type: boolean}
        sweep: *grid

  papers:
    type: object
    propertyNames: *identifier
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        caveat: {type: string}
        tables:
          type: object
          propertyNames: *identifier
          additionalProperties:
            type: object
            additionalProperties: false
            required: [kind, experiment, caption]
            if: {properties: {kind: {const: markers}}}
            then: {required: [dataset]}
            properties:
              kind: {enum: [datasets, scores, ranks, markers]}
              experiment: {type: string}
              dataset: {type: string}
              methods: *some_names
              metrics: *some_names
              against: {type: string}
              published: {type: string}
              published_runs: *count
              caption: {type: string}
        figures:
          type: object
          propertyNames: *identifier
          additionalProperties:
            type: object
            additionalProperties: false
            required: [kind, caption]
            oneOf: [{required: [study]}, {required: [experiments]}]
            properties:
              kind: {type: string}
              study: {type: string}
              experiments: *some_names
              methods: *some_names
              caption: {type: string}
              x: *some_names
              y: *some_names
              metric: {type: string}

  claims:
    type: object
    additionalProperties:
      type: object
      propertyNames: *identifier
      additionalProperties:
        type: object
        additionalProperties: false
        required: [claim, check, method]
        oneOf:
          - anyOf: [{required: [experiments]}, {required: [table]}]
          - required: [study]
          - required: [files]
        allOf:
          - {if: {properties: {check: {enum: [leads, trails, outranks]}}}, then: {required: [rivals]}}
          - if: {properties: {check: {const: published}}}
            then: {anyOf: [{required: [table]}, {required: [published]}]}
          - {if: {required: [table]}, then: {properties: {check: {const: published}}}}
        properties:
          claim: {type: string}
          section: {type: string}
          scope: {enum: [every, most, overall]}
          check: {enum: [published, leads, trails, outranks, imbalance, linear_rate, no_floor]}
          experiments: *some_names
          study: {type: string}
          table: {type: string}
          files: *some_names
          method: {type: string}
          variants: *some_names
          rivals: *some_names
          control: {type: string}
          published: {type: string}
          published_runs: *count
          at: {type: number}
          budgets: {type: object, additionalProperties: {type: string}}
          datasets: *some_names
          metric: {type: string}
          margin: {type: number}
          within: {type: number, minimum: 1}
          passes: {type: number, exclusiveMinimum: 0}
