import { type Context, SCOPE, scopeOf } from "../context.ts";
import { jsonBody, refuse, route, violate } from "../http.ts";
import { APP, PERSONAL_TOKEN, rsaKey, verifiedClaims } from "../tokens.ts";

export function signInRoutes({ world, tokens, origin, bases }: Context) {
  const created = ({ token, expiresAt }: { token: string; expiresAt: number }) => ({
    status: 201,
    body: { token, expires_at: new Date(expiresAt).toISOString() },
  });
  return [
    route("installation-token", "api", "POST /app/installations/(\\d+)/access_tokens", ({ headers }, installation) => {
      const jwt = /^bearer (.*)/i.exec(headers.authorization ?? "")?.[1] ?? "";
      const claims = verifiedClaims(jwt, world.options.appPublicKey ?? rsaKey("app").publicKey);
      if (!claims) refuse(401, "A JSON web token could not be decoded");
      if (![APP.appId, APP.clientId].includes(String(claims.iss))) refuse(401, "Integration not found");
      const now = world.clock.now() / 1000;
      if (!(claims.iat <= now)) refuse(401, "'Issued at' claim ('iat') must be an Integer representing a past time");
      if (!(claims.exp > now)) refuse(401, "'Expiration time' claim ('exp') must be in the future");
      if (claims.exp > now + 600) refuse(401, "'Expiration time' claim ('exp') is too far in the future");
      if (Number(installation) !== APP.installationId) refuse(404, "Not Found");
      return created(tokens.issue("installation"));
    }),

    route("registration-token", "api", `POST ${SCOPE}/actions/runners/registration-token`, (request, restScope) => {
      tokens.check(request, "installation");
      const scope = scopeOf(restScope);
      if (world.options.scopes?.includes(scope) === false) refuse(404, "Not Found");
      if (scope.startsWith("enterprises/") && !request.headers.authorization?.endsWith(PERSONAL_TOKEN)) {
        refuse(403, "Resource not accessible by integration");
      }
      return created(tokens.issue("registration", scope));
    }),

    route("admin-token", "api", "POST /actions/runner-registration", (request) => {
      const scope = tokens.check(request, "registration", /^RemoteAuth$/);
      const { url, runner_event: event } = jsonBody(request);
      if (event !== "register") violate(422, "runner_event is not register");
      if (url?.toLowerCase() !== `${origin}/${scope}`) violate(404, "the url is not that of the registration token");
      return { status: 200, body: { url: `${bases.service}/`, token: tokens.issue("admin", scope).token } };
    }),
  ];
}
