// An MCP server from the TypeScript SDK, guarded by oidc-provider.
// Usage: node oidc_server.js PROVIDER_ADDRESS SERVER_ADDRESS TOKEN_SECONDS
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import Provider, { errors } from 'oidc-provider';

const [issuer, site] = process.argv.slice(2, 4).map((address) => new URL(`http://${address}`));
const resource = `${site.origin}/mcp`;
const metadataPath = '/.well-known/oauth-protected-resource/mcp';

const provider = new Provider(issuer.origin, {
  scopes: ['openid', 'offline_access', 'notes:read'],
  rotateRefreshToken: true,
  // The stock pages load fonts from the internet.
  renderError: (ctx, out) => (ctx.body = out),
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo(ctx, asked) {
        if (asked !== resource) throw new errors.InvalidTarget();
        return { scope: 'notes:read', accessTokenFormat: 'opaque', accessTokenTTL: Number(process.argv[4]) };
      },
    },
  },
});
provider.on('grant.success', (ctx) => console.log(`granted ${ctx.oidc.params.grant_type}`));
provider.on('grant.error', (ctx, error) => console.log(`refused ${error.message}`));
provider.on('grant.revoked', () => console.log('revoked'));

async function interact(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const accountId = new URLSearchParams(await text(request)).get('account');
  if (!accountId) {
    response.setHeader('Content-Type', 'text/html');
    return response.end('<link rel="icon" href="data:,"><form method="post"><input name="account"><button id="approve">Approve</button></form>');
  }
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(resource, 'notes:read');
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

async function serveMCP(request, response) {
  if (request.url === metadataPath) {
    response.setHeader('Content-Type', 'application/json');
    return response.end(JSON.stringify({ resource, authorization_servers: [issuer.origin], scopes_supported: ['notes:read'] }));
  }
  const token = await provider.AccessToken.find(request.headers.authorization?.replace('Bearer ', ''));
  if (token?.aud !== resource || token.isExpired) {
    return response.writeHead(401, { 'WWW-Authenticate': `Bearer resource_metadata="${site.origin}${metadataPath}"` }).end();
  }
  const server = new McpServer({ name: 'notes', version: '1.0.0' });
  server.registerTool('whoami', {}, () => ({ content: [{ type: 'text', text: `I am ${token.accountId}` }] }));
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  await transport.handleRequest(request, response);
}

const serveProvider = provider.callback();
createServer((request, response) => (request.url.startsWith('/interaction/') ? interact : serveProvider)(request, response))
  .listen(issuer.port, issuer.hostname, () => createServer(serveMCP).listen(site.port, site.hostname));
