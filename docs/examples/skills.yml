# Copy to .github/workflows/skills.yml, and put where burnish is hosted in place of OWNER/burnish@REF.
name: skills
on: pull_request
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/burnish@REF
        with:
          # A fork's pull request gets no secrets, so it is only linted.
          model: ${{ secrets.ANTHROPIC_API_KEY != '' && 'anthropic:claude-haiku-4-5' || '' }}
          max-cost: "2"
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: burnish
          path: burnish-results
