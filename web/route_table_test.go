package web

// routeTable has a line for each route: who reaches it, its method and its
// pattern, then perhaps a query or a JSON body, without spaces, to send along.
//
//	anyone  needs no credential
//	client  takes a session's token, and nothing else
//	scrape  takes a metrics token, and nothing else
//	node    takes a node's token, and nothing else
//	user    is for any user, and shows nothing of another's
//	owner   is for admins and the member who owns what it names, and must succeed for both
//	alone   is for the member whose conversation it names, and not for admins
//	admin   is for admins
//
// The server m is shared, and personal has a login for each user.
const routeTable = `
user   GET    /
user   GET    /account
user   POST   /account/password
user   POST   /account/sign-out
user   POST   /account/tokens
owner  POST   /account/tokens/{token}/revoke
user   GET    /activity
admin  GET    /activity/admin
user   GET    /activity/calls.csv
admin  GET    /activity/events.csv
user   POST   /activity/payload
admin  POST   /activity/retention
admin  POST   /activity/retention/edit
anyone GET    /api/mcp/oauth/callback
admin  GET    /api/v1/access
admin  POST   /api/v1/access {}
admin  POST   /api/v1/access/preview {}
admin  GET    /api/v1/agent-files
admin  POST   /api/v1/agent-files/accept
user   GET    /api/v1/approvals
owner  POST   /api/v1/approvals/{approval} {"answer":"deny"}
user   GET    /api/v1/calls
user   GET    /api/v1/calls.csv
admin  PUT    /api/v1/calls/retention
user   GET    /api/v1/chat-events
user   POST   /api/v1/chats
user   GET    /api/v1/chats
alone  PATCH  /api/v1/chats/{chat} {"title":"new"}
alone  DELETE /api/v1/chats/{chat}
alone  GET    /api/v1/chats/{chat}
alone  POST   /api/v1/chats/{chat}/messages {"text":"/mcp"}
alone  POST   /api/v1/chats/{chat}/retry
alone  POST   /api/v1/chats/{chat}/stop
admin  POST   /api/v1/doctor
admin  POST   /api/v1/doctor/fixes/{id}
admin  PUT    /api/v1/document
admin  GET    /api/v1/document
admin  POST   /api/v1/document/reload
admin  GET    /api/v1/events
admin  GET    /api/v1/events.csv
admin  GET    /api/v1/export
user   GET    /api/v1/grants
owner  DELETE /api/v1/grants/{grant}
admin  POST   /api/v1/import
admin  GET    /api/v1/import/found
admin  POST   /api/v1/backup
admin  POST   /api/v1/key/rotate
admin  POST   /api/v1/login-links
admin  DELETE /api/v1/model
admin  GET    /api/v1/model
admin  PUT    /api/v1/model
admin  POST   /api/v1/model/test
user   GET    /api/v1/openapi.json
admin  POST   /api/v1/probe {"name":"new","entry":{"command":"no-such-command"}}
admin  GET    /api/v1/revisions
admin  GET    /api/v1/revisions/{id}
admin  POST   /api/v1/revisions/{id}/restore
admin  GET    /api/v1/secrets
admin  PUT    /api/v1/secrets/{name}
admin  DELETE /api/v1/secrets/{name}
admin  GET    /api/v1/servers
admin  POST   /api/v1/servers {"name":"new","entry":{"command":"no-such-command"}}
admin  DELETE /api/v1/servers/{name}
admin  GET    /api/v1/servers/{name}
admin  POST   /api/v1/servers/{name}/call
admin  GET    /api/v1/servers/{name}/changes
admin  POST   /api/v1/servers/{name}/changes/accept
admin  PUT    /api/v1/servers/{name}/enabled {"enabled":true}
admin  GET    /api/v1/servers/{name}/log
admin  GET    /api/v1/servers/{name}/login
admin  POST   /api/v1/servers/{name}/login
admin  POST   /api/v1/servers/{name}/login/finish
admin  POST   /api/v1/servers/{name}/logout
admin  GET    /api/v1/servers/{name}/permissions
admin  POST   /api/v1/servers/{name}/probe
admin  POST   /api/v1/servers/{name}/reconnect
admin  PUT    /api/v1/servers/{name}/secrets/{field}
user   GET    /api/v1/sessions
user   POST   /api/v1/sessions
owner  DELETE /api/v1/sessions/{session}
owner  GET    /api/v1/sessions/{session}
owner  PATCH  /api/v1/sessions/{session}
owner  GET    /api/v1/sessions/{session}/disclosure
owner  GET    /api/v1/sessions/{session}/explain ?tool=m__echo
owner  POST   /api/v1/sessions/{session}/switches {"tool":"m"}
owner  GET    /api/v1/sessions/{session}/tools
user   GET    /api/v1/sign-ins/{id}
user   GET    /api/v1/skills
admin  GET    /api/v1/status
user   GET    /api/v1/tokens
user   POST   /api/v1/tokens
owner  DELETE /api/v1/tokens/{token}
admin  GET    /api/v1/nodes
admin  POST   /api/v1/nodes
admin  POST   /api/v1/nodes/{node}/token
admin  DELETE /api/v1/nodes/{node}
admin  GET    /api/v1/users
admin  POST   /api/v1/users
admin  DELETE /api/v1/users/{user}
admin  PATCH  /api/v1/users/{user}
admin  POST   /api/v1/users/{user}/reset
owner  POST   /api/v1/users/{user}/sign-out
user   GET    /approvals
user   GET    /approvals/saved
owner  POST   /approvals/saved/{grant}/revoke
owner  POST   /approvals/{approval} ?answer=deny
owner  GET    /approvals/{approval}/arguments
user   GET    /chat
alone  GET    /chat/{chat}
admin  GET    /chat/{chat}/add-server
alone  POST   /chat/{chat}/answer
alone  POST   /chat/{chat}/delete
alone  GET    /chat/{chat}/messages/{message}
alone  GET    /chat/{chat}/messages/{message}/{block}
alone  POST   /chat/{chat}/rename
alone  POST   /chat/{chat}/retry
alone  POST   /chat/{chat}/run
alone  POST   /chat/{chat}/send
alone  POST   /chat/{chat}/set
alone  POST   /chat/{chat}/stop
alone  GET    /chat/{chat}/suggestions
alone  GET    /chat/{chat}/tools
user   GET    /connect
user   POST   /connect
owner  POST   /connect/revoke ?id={session}
anyone GET    /healthz
anyone GET    /login
anyone POST   /login
anyone GET    /login/link
anyone POST   /login/link
user   POST   /logout
client *      /mcp
scrape GET    /metrics
node   GET    /node/link
anyone GET    /readyz
user   GET    /server-logins
user   GET    /server-logins/server ?name=personal
user   POST   /server-logins/server/begin ?name=personal
user   POST   /server-logins/server/end ?name=personal
user   POST   /server-logins/server/finish ?name=personal
user   GET    /sessions
owner  GET    /sessions/{session}
owner  GET    /sessions/{session}/disclosure
owner  POST   /sessions/{session}/disclosure
owner  GET    /sessions/{session}/explain
owner  POST   /sessions/{session}/revoke
owner  GET    /sessions/{session}/settings
owner  POST   /sessions/{session}/settings
owner  POST   /sessions/{session}/switch ?server=m
admin  GET    /settings/access
admin  POST   /settings/access/back
admin  POST   /settings/access/edit
admin  GET    /settings/access/file
admin  POST   /settings/access/file
admin  POST   /settings/access/open
admin  POST   /settings/access/review
admin  POST   /settings/access/save
admin  GET    /settings/access/server ?name=m
admin  POST   /settings/access/server ?name=m
admin  POST   /settings/config
admin  GET    /settings/config
admin  POST   /settings/config/check
admin  GET    /settings/config/history
admin  POST   /settings/config/restore
admin  GET    /settings/config/revision ?id=1
admin  GET    /settings/doctor
admin  POST   /settings/doctor/fix
admin  POST   /settings/doctor/probe
admin  GET    /settings/mcp
admin  GET    /settings/mcp/add
admin  GET    /settings/mcp/catalog
admin  POST   /settings/mcp/draft/add
admin  POST   /settings/mcp/draft/probe
admin  POST   /settings/mcp/draft/save
admin  POST   /settings/mcp/enable
admin  GET    /settings/mcp/export
admin  GET    /settings/mcp/import
admin  POST   /settings/mcp/import/apply
admin  POST   /settings/mcp/import/preview
admin  POST   /settings/mcp/paste
admin  GET    /settings/mcp/server/changes ?name=m
admin  POST   /settings/mcp/server/changes ?name=m
admin  GET    /settings/mcp/server/edit ?name=m
admin  POST   /settings/mcp/server/enable ?name=m
admin  POST   /settings/mcp/server/issuer ?name=m
admin  POST   /settings/mcp/server/lend ?name=m
admin  GET    /settings/mcp/server/login ?name=m
admin  GET    /settings/mcp/server/logs ?name=m
admin  GET    /settings/mcp/server/overview ?name=m
admin  POST   /settings/mcp/server/probe ?name=m
admin  GET    /settings/mcp/server/prompt ?name=m
admin  POST   /settings/mcp/server/prompt ?name=m
admin  GET    /settings/mcp/server/prompts ?name=m
admin  POST   /settings/mcp/server/reconnect ?name=m
admin  POST   /settings/mcp/server/remove ?name=m
admin  GET    /settings/mcp/server/resource ?name=m
admin  POST   /settings/mcp/server/resource ?name=m
admin  GET    /settings/mcp/server/resources ?name=m
admin  GET    /settings/mcp/server/tool ?name=m
admin  POST   /settings/mcp/server/tool ?name=m
admin  POST   /settings/mcp/server/tool/enable ?name=m
admin  GET    /settings/mcp/server/tools ?name=m
admin  GET    /settings/model
admin  POST   /settings/model
admin  POST   /settings/model/remove
admin  POST   /settings/model/test
admin  GET    /settings/secrets
admin  POST   /settings/secrets
admin  POST   /settings/secrets/delete
admin  POST   /settings/secrets/form
admin  POST   /settings/secrets/rotate
admin  GET    /settings/nodes
admin  POST   /settings/nodes
admin  POST   /settings/nodes/{node}/token
admin  POST   /settings/nodes/{node}/revoke
admin  GET    /settings/users
admin  POST   /settings/users
admin  GET    /settings/users/{user}
admin  POST   /settings/users/{user}/delete
admin  POST   /settings/users/{user}/enable
admin  POST   /settings/users/{user}/reset
admin  POST   /settings/users/{user}/role
admin  POST   /settings/users/{user}/sign-out
anyone GET    /static/*
`
