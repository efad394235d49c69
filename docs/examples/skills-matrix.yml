# Copy to .github/workflows/skills.yml, and put where burnish is hosted in place of OWNER/burnish@REF.
name: skills
on:
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/burnish@REF
        with:
          model: ${{ secrets.ANTHROPIC_API_KEY != '' && 'anthropic:claude-haiku-4-5' || '' }}
          max-cost: "2"
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          all: ${{ github.event_name == 'schedule' }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: burnish-shard-${{ matrix.shard }}
          path: burnish-results
          overwrite: true

  # The check to require: it fails when any shard failed, or gave no result.
  report:
    needs: check
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v6
        with:
          pattern: burnish-shard-*
          path: shards
      - uses: OWNER/burnish@REF
        with:
          merge: shards
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: burnish
          path: burnish-results
          overwrite: true
