name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
      # For keyless signing, and for npm's trusted publishing.
      id-token: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - uses: docker/setup-buildx-action@v3

      - name: Check the tag, and test
        run: |
          test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
          PATH="$PATH:$CONDA/bin" make lint check-generated test

      - name: Push the image
        run: |
          REGISTRY="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx build --platform linux/amd64,linux/arm64 --push --metadata-file "$RUNNER_TEMP/image.json" \
            --tag "$REGISTRY/actions-gateway:${GITHUB_REF_NAME#v}" .
          {
            echo "REGISTRY=$REGISTRY"
            echo "IMAGE=$REGISTRY/actions-gateway@$(jq -r '."containerimage.digest"' "$RUNNER_TEMP/image.json")"
          } >>"$GITHUB_ENV"

      - name: Pin the charts to it, and sign the CRDs
        run: |
          node scripts/release.ts --image "$IMAGE" --out release
          node dist/ag.js bundle verify release/actions-gateway-crds-v2.yaml \
            --certificate-identity "$GITHUB_SERVER_URL/$GITHUB_WORKFLOW_REF" \
            --certificate-oidc-issuer https://token.actions.githubusercontent.com

      - name: Publish
        run: |
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for chart in release/charts/*.tgz; do helm push "$chart" "oci://$REGISTRY/charts"; done
          npm publish ./release/*.tgz --provenance --access public
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --notes-file CHANGELOG.md \
            release/*.yaml release/*.sigstore.json
