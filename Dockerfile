# One image holds the GMC, the AGC and the egress proxy. Pods choose with `command: [node, /app/NAME.js]`.
FROM --platform=$BUILDPLATFORM node:26-slim AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.ts gmc agc proxy && echo '{"type":"module"}' >dist/package.json

FROM node:26-slim
COPY --from=build /source/dist /app
USER 65532:65532
WORKDIR /app
ENTRYPOINT ["node"]
CMD ["/app/gmc.js"]
