# results/ranking.csv: our readable models beside their peers. docs/ranking.md has the method.
ranking:
  methods: [auto, additive, additive-5, card-10, card-20, logistic, LightGBM, CatBoost, optbinning]
  tables: # of the catalogue
    [amazon_access, aus_auto_claims, bank_marketing, belgian_auto_claims, card_fraud, coil2000,
     credit_card_default, diabetes_readmission, give_me_some_credit, heloc, hmeq, hr_job_change,
     htru2_pulsars, insurance_lapse, iranian_churn, jm1, mammography, marketing_campaign,
     mylyn_defects, myocardial_death, newborn_risk, online_shoppers, ozone_8hr, polish_bankruptcy,
     seismic_bumps, steel_bumps, taxi_cancellation, thyroid_sick, vehicle_claim_fraud, wilt]
  panels: # of the catalogue too, each with a column `group` that marks the rows of one subject
    [county_executions, german_hospital, guatemala_prenatal, liver_visits, michigan_schools,
     young_men_union]
