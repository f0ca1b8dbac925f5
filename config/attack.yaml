# Table 3 of the CSHT paper. See docs/attacks.md.
attack:
  # The paper's five, with torchvision's weights. Any other name is looked up in timm.
  models: [AlexNet, ResNet-34, VGG-16, VGG-19, GoogleNet]
  side: 224
  seeds: [0, 1, 2]
  images:
    # Your own folder, zip or tar, with a subfolder for each class. Replaces the three keys below.
    path: null
    files: [PetImages, kagglecatsanddogs_5340.zip]
    url: https://download.microsoft.com/download/3/E/1/3E1C3F21-ECDB-4869-8368-6DEBA77B919F/kagglecatsanddogs_5340.zip
    sha256: b7974bd00a84a99921f36ee4403f089853777b5ae8d151c76a86e64900334af9
    classes: [cat, dog] # classes 0 and 1
  # The paper gives `fit` and `evaluate`. It leaves the rest of this file open, except `budget`'s norms.
  splits: {finetune: 10000, fit: 1000, tune: 1000, evaluate: 5000}
  finetune: {epochs: 3, batch: 32, head_rate: 0.001, backbone_rate: 0.00002, precision: float32}
  # Norms in 0-255 pixel units; k as a share of the 3 x side x side entries.
  budget: {linf: 10, l2_at_224: 2000, share: 0.25}
  rows: [DF-UAP, HP-UAP, GAN, CSHT, Exact, CSHT-anchored-SGD, Noise]
  # What every run may spend: images sent forward and back. This is GAN's 60 epochs.
  passes: 120000
  # For the search. `auto` is bfloat16 where the hardware has it. Evaluation is always float32.
  precision: auto
  # The figures' extra runs. `seeds: 1` takes only the first seed.
  curve:
    methods: [DF-UAP, CSHT, CSHT-anchored-SGD, Noise]
    shares: [0.004, 0.016, 0.0625, 0.25, 1]
    seeds: null
  longer: {methods: [], seeds: null} # methods with `passes` of their own, kept out of the tables
  checkpoint_seconds: 40
  # A list holds values to try: 36 combinations for every row, and six for Exact's one setting.
  # The tuning images choose among them, with the first seed.
  methods:
    DF-UAP:
      algorithm: df-uap
      towards: [0, 1]
      margin: [0, 10, 30]
      rate: [0.085, 0.255, 0.75, 2.25, 7, 20]
      batch: 32
    HP-UAP:
      algorithm: hp-uap
      cutoff: [4, 8, 16]
      towards: [0, 1]
      margin: 10
      rate: [0.085, 0.255, 0.75, 2.25, 7, 20]
      batch: 32
    GAN:
      algorithm: nag
      diversity: [0.01, 0.1, 1, 10]
      rate: [0.00003, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
      batch: 32
      width: 64
      samples: 10
    CSHT:
      algorithm: csht
      # The step that suits a stage falls with its length. At a length of 2 the batch has no effect.
      grids:
        - {stage_length: 2, batch: 1, step: [100000, 300000, 1000000, 3000000, 10000000, 30000000]}
        - {stage_length: 40, batch: [2, 16], step: [10000, 30000, 100000, 300000, 1000000]}
        - {stage_length: [400, 2000], batch: [2, 16], step: [300, 1000, 3000, 10000, 30000]}
    Exact:
      algorithm: exact
      seeds: 1 # it draws nothing
      step: [100000, 300000, 1000000, 3000000, 10000000, 30000000]
    CSHT-anchored-SGD:
      algorithm: anchored-csht
      towards: [0, 1]
      step: [100, 300, 1000, 3000, 10000, 30000]
      draws: [8, 16, 32]
      decay: true
      stages: 16
    Noise:
      algorithm: noise
