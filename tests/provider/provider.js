// An OpenID provider on loopback for the sign-in tests: `node provider.js PORT REDIRECT_URI...`.
// Any login name is accepted. A name that starts with "unverified" has an unverified e-mail address.

import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const [port, ...redirect_uris] = process.argv.slice(2);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "wedge", client_secret: "the-client-secret", redirect_uris }],
  claims: { email: ["email", "email_verified"], profile: ["name"] },
  conformIdTokenClaims: false,
  pkce: { required: () => false },
  features: { devInteractions: { enabled: false }, rpInitiatedLogout: { enabled: false } },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: `${sub.replace("unverified-", "")}@example.org`, email_verified: !sub.startsWith("unverified") }),
  }),
});

createServer(async (request, response) => {
  if (!request.url.startsWith("/interaction/")) return provider.callback()(request, response);
  if (request.method === "GET") {
    return response.setHeader("content-type", "text/html").end('<form method="post"><input name="login" aria-label="Login"></form>');
  }
  const accountId = new URLSearchParams(await text(request)).get("login");
  const grant = new provider.Grant({ accountId, clientId: "wedge" });
  grant.addOIDCScope("openid email profile");
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}).listen(port, "127.0.0.1");
