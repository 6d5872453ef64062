name: Install gates
description: Puts a pinned release of gates on the PATH, once its checksum is verified.
inputs:
  version:
    description: The release to install.
    default: 0.1.0
  sha256:
    description: The checksum of the archive for this runner. By default it is taken from the release's SHA256SUMS.
    default: ""
  releases:
    description: The URL that holds a folder for each release. By default it is this action's own repository.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/install.sh"
      env:
        VERSION: ${{ inputs.version }}
        SHA256: ${{ inputs.sha256 }}
        RELEASES: ${{ inputs.releases }}
        OWN_RELEASES: ${{ github.server_url }}/${{ github.action_repository || github.repository }}/releases/download
