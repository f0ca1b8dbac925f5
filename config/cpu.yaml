# Table 3 cut down for two CPU cores:
#   snakemake --cores 2 --configfile config/cpu.yaml -- results/cpu/table3.csv
name: cpu
attack:
  models: [resnet18.a1_in1k]
  side: 128
  seeds: [0]
  images:
    files: ["catdog-*.tar", PetImages, kagglecatsanddogs_5340.zip]
  splits: {finetune: 1800, fit: 800, tune: 300, evaluate: 1000}
  finetune: {epochs: 5, backbone_rate: 0}
  curve:
    methods: [DF-UAP, CSHT-anchored-SGD]
    shares: [0.016, 0.25, 1]
  # Targeted attacks push dogs towards cats, the easier way on this network's tuning images.
  methods:
    DF-UAP: {towards: 0, margin: 10, rate: [2, 5, 12], steps: 200, batch: 8, skip_own: true, decay: true}
    HP-UAP: {towards: 0, cutoff: 8, rate: [2, 5, 12], steps: 200, batch: 8, skip_own: true, decay: true}
    GAN: {diversity: 10, rate: 0.003, epochs: 1, batch: 8, width: 16, samples: 3}
    CSHT: {step: [300, 3000, 30000, 300000], stages: 2, stage_length: 200, batch: 4}
    CSHT-anchored: {towards: 0, step: [100, 300, 900], stages: 3, stage_length: 40, batch: 8, draws: 8}
    CSHT-anchored-SGD: {towards: 0, step: [150, 400, 1000], stages: 4, draws: 8}
