package api

import (
	"reflect"

	"mcpconsole/internal/config"
	"mcpconsole/internal/gateway"
)

// operations has a line for each route. Its result's schema comes from its handler's type.
var operations = map[string]operation{
	"GET /openapi.json":       {summary: "This description"},
	"GET /status":             {summary: "The console's state, and each server's settings"},
	"POST /doctor":            {summary: "Examine the configuration", body: reflect.TypeFor[gateway.Checkup](), progress: true},
	"POST /doctor/fixes/{id}": {summary: "Apply a finding's fix"},

	"GET /servers":                        {summary: "List the servers with their state"},
	"POST /servers":                       {summary: "Add or change a server, without probing it", body: reflect.TypeFor[Draft]()},
	"POST /probe":                         {summary: "Probe an entry that is not saved", body: reflect.TypeFor[Draft](), progress: true},
	"GET /servers/{name}":                 {summary: "A server's entry and catalog"},
	"DELETE /servers/{name}":              {summary: "Remove a server with its secrets, logins and grants"},
	"PUT /servers/{name}/enabled":         {summary: "Switch a server on or off", body: reflect.TypeFor[Switch]()},
	"GET /servers/{name}/log":             {summary: "A server's log"},
	"POST /servers/{name}/probe":          {summary: "Probe a saved server", progress: true},
	"POST /servers/{name}/reconnect":      {summary: "Connect a server anew"},
	"POST /servers/{name}/call":           {summary: "Call a tool through the gate", body: reflect.TypeFor[ToolCall]()},
	"PUT /servers/{name}/secrets/{field}": {summary: "Store a secret for one field of a server", body: reflect.TypeFor[SecretValue]()},
	"GET /servers/{name}/permissions":     {summary: "What each audience gets of a server"},
	"GET /servers/{name}/changes":         {summary: "Tool definitions that wait to be accepted"},
	"POST /servers/{name}/changes/accept": {summary: "Accept tool definitions", body: reflect.TypeFor[Hashes]()},
	"POST /import":                        {summary: "Preview or import another program's servers", body: reflect.TypeFor[gateway.ImportRequest]()},
	"GET /import/found":                   {summary: "Other programs' files in their usual places"},
	"GET /export":                         {summary: "The servers in another program's format", query: "format"},
	"GET /skills":                         {summary: "List the skills", query: "session"},

	"GET /servers/{name}/login":         {summary: "The state of the login to a server"},
	"POST /servers/{name}/login":        {summary: "Begin signing in to a server"},
	"POST /servers/{name}/login/finish": {summary: "Finish a sign-in with what the browser was given", body: reflect.TypeFor[SignInAnswer]()},
	"GET /sign-ins/{id}":                {summary: "Wait for a sign-in to end"},
	"POST /servers/{name}/logout":       {summary: "Sign out of a server", body: reflect.TypeFor[LogoutRequest]()},

	"GET /document":                {summary: "The document for editing, with masks for its secrets"},
	"PUT /document":                {summary: "Replace the document, unless it has changed", body: reflect.TypeFor[DocumentEdit]()},
	"POST /document/reload":        {summary: "Read the document and its references again"},
	"GET /revisions":               {summary: "List the latest revisions"},
	"GET /revisions/{id}":          {summary: "A revision's text, masked"},
	"POST /revisions/{id}/restore": {summary: "Make a revision the document again"},
	"GET /secrets":                 {summary: "List the secrets, without values"},
	"PUT /secrets/{name}":          {summary: "Store or replace a secret", body: reflect.TypeFor[SecretValue]()},
	"DELETE /secrets/{name}":       {summary: "Delete a secret that no server reads"},
	"POST /backup":                 {summary: "An encrypted copy of all data, without the key", media: BackupType},
	"POST /key/rotate":             {summary: "Encrypt everything with a new key", body: reflect.TypeFor[NewKey]()},

	"GET /access":              {summary: "The policy, and what it gives each audience"},
	"POST /access":             {summary: "Change the policy", body: reflect.TypeFor[gateway.PolicyChange]()},
	"POST /access/preview":     {summary: "What a change of policy would do", body: reflect.TypeFor[gateway.PolicyChange]()},
	"GET /agent-files":         {summary: "List the agents' own files"},
	"POST /agent-files/accept": {summary: "Accept an agent's file", body: reflect.TypeFor[Acceptance]()},

	"GET /users":                  {summary: "List the users"},
	"POST /users":                 {summary: "Invite a user", body: reflect.TypeFor[Invitation]()},
	"PATCH /users/{user}":         {summary: "Change a user", body: reflect.TypeFor[gateway.UserChange]()},
	"DELETE /users/{user}":        {summary: "Delete a user with their sessions, chats, tokens and logins"},
	"POST /users/{user}/reset":    {summary: "Reset a user's password"},
	"POST /users/{user}/sign-out": {summary: "End a user's sign-ins"},
	"POST /login-links":           {summary: "Make a one-time sign-in link", body: reflect.TypeFor[LinkRequest]()},
	"GET /tokens":                 {summary: "List API tokens"},
	"POST /tokens":                {summary: "Make an API token, or one for /metrics", body: reflect.TypeFor[gateway.TokenOptions]()},
	"DELETE /tokens/{token}":      {summary: "Revoke an API token"},

	"GET /nodes":               {summary: "List the nodes"},
	"POST /nodes":              {summary: "Make a node and its token", body: reflect.TypeFor[NodeRequest]()},
	"POST /nodes/{node}/token": {summary: "Replace a node's token, and keep its grants"},
	"DELETE /nodes/{node}":     {summary: "Revoke a node"},

	"GET /sessions":                      {summary: "List the sessions"},
	"POST /sessions":                     {summary: "Make a session and its token", body: reflect.TypeFor[gateway.SessionOptions]()},
	"GET /sessions/{session}":            {summary: "One session"},
	"PATCH /sessions/{session}":          {summary: "Change a session", body: reflect.TypeFor[gateway.SessionOptions]()},
	"DELETE /sessions/{session}":         {summary: "Revoke a session"},
	"GET /sessions/{session}/tools":      {summary: "A session's servers and tools"},
	"POST /sessions/{session}/switches":  {summary: "Switch a server or a tool for one session", body: reflect.TypeFor[SwitchRequest]()},
	"GET /sessions/{session}/explain":    {summary: "Why a session may or may not use a tool", query: "tool"},
	"GET /sessions/{session}/disclosure": {summary: "How a session is shown its tools"},
	"GET /approvals":                     {summary: "List the calls that wait for approval"},
	"POST /approvals/{approval}":         {summary: "Allow or deny a waiting call", body: reflect.TypeFor[AnswerRequest]()},
	"GET /grants":                        {summary: "List the saved approvals"},
	"DELETE /grants/{grant}":             {summary: "Revoke a saved approval"},

	"GET /calls":           {summary: "A page of the call log", query: "session server outcome tool since before limit"},
	"GET /calls.csv":       {summary: "The call log as CSV", query: "session server outcome tool since before", media: "text/csv"},
	"PUT /calls/retention": {summary: "Set how long calls are kept", body: reflect.TypeFor[Retention]()},
	"GET /events":          {summary: "A page of the admin log", query: "actor search since before limit"},
	"GET /events.csv":      {summary: "The admin log as CSV", query: "actor search since before", media: "text/csv"},

	"GET /chats":                  {summary: "List your chats"},
	"POST /chats":                 {summary: "Begin a chat"},
	"GET /chats/{chat}":           {summary: "A chat's messages", query: "upTo limit"},
	"PATCH /chats/{chat}":         {summary: "Rename a chat", body: reflect.TypeFor[Renaming]()},
	"DELETE /chats/{chat}":        {summary: "Delete a chat"},
	"POST /chats/{chat}/messages": {summary: "Send a message", body: reflect.TypeFor[SendRequest]()},
	"POST /chats/{chat}/stop":     {summary: "Stop the answer"},
	"POST /chats/{chat}/retry":    {summary: "Answer the last message again"},
	"GET /chat-events":            {summary: "Poll, or wait, for what happens in chats", query: "after session limit waitMs"},
	"GET /model":                  {summary: "The model's settings, masked"},
	"PUT /model":                  {summary: "Set the model", body: reflect.TypeFor[config.Model]()},
	"DELETE /model":               {summary: "Remove the model"},
	"POST /model/test":            {summary: "Try a model's settings", body: reflect.TypeFor[config.Model]()},
}
