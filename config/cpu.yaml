# Table 3's setting on one network, small enough for a CPU. recorded/cpu/ is this run, of
# about four CPU-hours:
#   snakemake --cores 2 --configfile config/cpu.yaml -- results/cpu/table3.csv
name: cpu
attack:
  models: [ResNet-34]
  precision: float32
  seeds: [0, 1, 2, 3, 4] # CSHT takes all five, and the other rows the first three
  images:
    files: ["catdog-*.tar", PetImages, kagglecatsanddogs_5340.zip]
  splits: {finetune: 1000, fit: 1000, tune: 400, evaluate: 1500}
  # Fine-tuning in float64 gives each CPU the same network, which is then rounded to float32.
  finetune: {epochs: 1, head_rate: 0.0001, backbone_rate: 0.0001, precision: float64}
  # All rows are compared within these passes. Those that level off sooner or later have their own.
  passes: 4000
  curve: {methods: []}
  # Earlier trials narrowed these grids. docs/attacks.md counts them.
  methods:
    # The class to move towards cannot be judged in under about 600 passes.
    DF-UAP: &adam {passes: 2000, towards: [0, 1], rate: 7, margin: 10, batch: 8, seeds: 3, marks: [0.5]}
    HP-UAP: {<<: *adam, cutoff: 8}
    GAN:
      {passes: 8000, rate: [0.006, 0.02], diversity: 1, batch: 8, width: 8, samples: 2, seeds: 3,
       marks: [0.25]}
    CSHT: {passes: 30000, grids: [{stage_length: 2000, batch: 2, step: 3000}]}
    Exact: {passes: 24000, step: [2000000, 8000000, 32000000], marks: [0.25, 0.5]}
    CSHT-anchored-SGD: {step: 8000, draws: 8, seeds: 3, marks: [0.25]}
    Noise: {seeds: 3}
