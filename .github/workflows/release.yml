name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    strategy:
      matrix:
        include:
          - os: ubuntu-latest
          # Arm binaries load the system's C library, so they are built against an old one.
          - { os: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64 }
          - os: macos-latest
          - os: windows-latest
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - if: matrix.container
        run: |
          dnf install -y procps-ng util-linux
          curl --proto '=https' -fsSL https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - run: rustup toolchain install stable --profile minimal --no-self-update && rustup default stable
      - run: cargo test --locked --workspace --exclude xtask
      - run: cargo xtask dist --out dist
      - name: The tag names the version that was built
        run: ls dist/gates-"$GITHUB_REF_NAME"-*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      # Each platform builds the files that they share, so one copy of those stays.
      - run: |
          mkdir release
          for folder in built/*; do cp --update=none "$folder"/* release; done
          cd release
          rm SHA256SUMS
          sums=$(sha256sum -- *)
          echo "$sums" > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
