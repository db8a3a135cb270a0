goal: >-
  Move invoicing to the new release of the tax rules, with the rate table rebuilt from it, so that
  invoices follow the finance team's January schedule.
criteria:
  - id: rates
    text: >-
      Every rate and threshold in the rebuilt table equals the one in finance/january-schedule.pdf.
  - id: rounding
    text: The new rules round each line as section 4 of that schedule requires.
  - id: history
    text: Invoices dated before January come out exactly as they did with the previous release.
