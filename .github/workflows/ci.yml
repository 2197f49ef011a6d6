name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  MELWRIGHT_URL: ${{ github.server_url }}/${{ github.repository }}

# Both jobs run on Debian 12, from whose packages the scripts take Android's tools.
jobs:
  test:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - run: .ci/run

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - name: Build and check the AARs and the sample
        run: cargo build --locked && .ci/android release
        env:
          MELWRIGHT_SIGNING_KEY: ${{ secrets.SIGNING_KEY }}
          MELWRIGHT_SIGNING_PASSWORD: ${{ secrets.SIGNING_PASSWORD }}
      - name: Build the wheel
        run: bindings/python/wheel
      - uses: actions/upload-artifact@v4
        with:
          name: melwright-${{ github.ref_name }}
          if-no-files-found: error
          path: |
            target/dist/*.aar
            target/dist/*.apk
            target/dist/*.whl
            target/dist/maven
