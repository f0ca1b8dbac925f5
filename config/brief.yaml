# Cuts config/cpu.yaml to under three CPU-hours. recorded/cpu/ and docs/attacks.md are this run:
#   snakemake --cores 2 --configfile config/cpu.yaml config/brief.yaml -- results/cpu/table3.csv
attack:
  passes: 10000
  longer: {methods: []}
  rows: [DF-UAP, HP-UAP, CSHT, Exact, CSHT-anchored-SGD, Noise] # GAN cannot learn in under an epoch
  # Every row but Exact tries four settings. Short runs on the tuning images narrowed them.
  methods:
    CSHT:
      marks: &marks [0.25, 0.5]
      # A stage length of 2 never uses the estimate (6), and gives the row Exact.
      grids:
        - {stage_length: 20, batch: 32, step: 200000}
        - {stage_length: 200, batch: 8, step: 20000}
        - {stage_length: 1000, batch: 1, step: [5000, 10000]}
    Exact: {step: 8000000, marks: *marks}
    # These rise within a few hundred passes, and get an eighth of CSHT's.
    DF-UAP: &adam {rate: [2.25, 7], passes: 1250, marks: &early [0.125, 0.25]}
    HP-UAP: *adam
    CSHT-anchored-SGD: {step: [2000, 8000], passes: 1250, marks: *early}
