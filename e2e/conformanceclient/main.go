// Command conformanceclient is what the conformance suite's client mode runs. It
// opens the console's gateway on the scenario's server, and plays both the MCP
// client behind it and the person who approves each sign-in.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/redact"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

const (
	name = "scenario"
	// consoleURL is never dialled: the redirect to it is read, and not followed.
	consoleURL = "https://console.invalid"
	// clientDocument is the client id that the suite expects of a metadata document.
	clientDocument = "https://conformance-test.local/client-metadata.json"
	// patience is how many sign-ins the person will sit through.
	patience = 3
)

// given is what a scenario tells its client.
type given struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	ToolCalls    []json.RawMessage
}

type run struct {
	gateway *gateway.Gateway
	admin   auth.User
	session *gateway.Session
	signIns int
}

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	err := play(ctx, os.Args[len(os.Args)-1])
	if cancel(); err != nil {
		log.Fatal(err)
	}
}

func play(ctx context.Context, url string) error {
	var scenario given
	if text := os.Getenv("MCP_CONFORMANCE_CONTEXT"); text != "" {
		if err := json.Unmarshal([]byte(text), &scenario); err != nil {
			return err
		}
	}
	home, err := os.MkdirTemp("", "conformance-client-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	db, err := store.Open(ctx, store.Options{Home: home})
	if err != nil {
		return err
	}
	defer db.Close()
	users, err := auth.New(ctx, db)
	if err != nil {
		return err
	}
	r := &run{}
	r.gateway, err = gateway.Open(ctx, gateway.Options{
		Home: home, Store: db, Auth: users, Logger: slog.Default(), Redactor: &redact.Set{}, BaseURL: consoleURL, LocalURL: consoleURL, Passive: true,
	})
	if err != nil {
		return err
	}
	defer r.gateway.Close()
	if r.admin, err = users.FirstAdmin(ctx); err != nil {
		return err
	}
	_, saveErr := r.gateway.SaveServer(ctx, r.admin, gateway.Draft{Name: name, Entry: config.Entry{
		URL: url, Transport: config.StreamableHTTP,
		OAuth: config.OAuth{ClientID: scenario.ClientID, ClientSecret: scenario.ClientSecret, ClientMetadataURL: clientDocument},
	}})
	created, err := r.gateway.CreateSession(ctx, r.admin, gateway.SessionOptions{Name: "suite"})
	if err := errors.Join(saveErr, err); err != nil {
		return err
	}
	r.session = r.gateway.Authenticate(created.Token)
	return r.useEverything(ctx, scenario)
}

// useEverything makes the calls that the scenario names, or else tries all that is listed.
func (r *run) useEverything(ctx context.Context, scenario given) error {
	// A name that is not listed makes the gateway connect, and is sent nowhere.
	if err := r.request(ctx, wire.CallTool, named(name+"__unlisted")); err != nil {
		return err
	}
	listed := func(method string) []wire.Raw {
		return wire.Elements(r.gateway.List(ctx, r.session, method, true).Value)
	}
	var failures []error
	for _, call := range scenario.ToolCalls {
		params := wire.Open(wire.Raw(call))
		failures = append(failures, r.request(ctx, wire.CallTool, params.With("name", wire.Quote(name+"__"+params.Text("name")))))
	}
	for _, raw := range listed(wire.ListTools) {
		if tool := wire.Open(raw); scenario.ToolCalls == nil {
			failures = append(failures, r.request(ctx, wire.CallTool, named(tool.Text("name")).With("arguments", sample(tool.Open("inputSchema")))))
		}
	}
	for _, prompt := range listed(wire.ListPrompts) {
		failures = append(failures, r.request(ctx, wire.GetPrompt, named(wire.Open(prompt).Text("name"))))
	}
	for _, resource := range listed(wire.ListResources) {
		failures = append(failures, r.request(ctx, wire.ReadResource, wire.Object{{Name: "uri", Value: wire.Open(resource).Get("uri")}}))
	}
	return errors.Join(failures...)
}

func named(name string) wire.Object { return wire.Object{{Name: "name", Value: wire.Quote(name)}} }

// request sends one request, and again after each sign-in that the console asks for.
func (r *run) request(ctx context.Context, method string, params wire.Object) error {
	for {
		reply := r.gateway.Relay(ctx, r.session, gateway.Request{Method: method, Params: params, Caller: &gateway.Caller{
			Session: r.session.ID, Capabilities: wire.Raw(`{"elicitation":{},"roots":{},"sampling":{}}`), Peer: person{},
		}})
		log.Printf("%s %s: %s%s", method, params.Raw(), reply.Result, reply.Error)
		server, err := r.gateway.Server(r.admin, name)
		if err != nil || server.State != gateway.AwaitingAuth || r.signIns == patience {
			return err
		}
		if err := r.signIn(ctx); err != nil {
			return err
		}
	}
}

func (r *run) signIn(ctx context.Context) error {
	r.signIns++
	in, err := r.gateway.BeginSignIn(ctx, r.admin, name, "")
	if err != nil {
		return err
	}
	visit, err := http.NewRequestWithContext(ctx, http.MethodGet, in.URL, nil)
	if err != nil {
		return err
	}
	approved, err := http.DefaultTransport.RoundTrip(visit)
	if err != nil {
		return err
	}
	defer approved.Body.Close()
	if in, err = r.gateway.PasteSignIn(ctx, r.admin, name, approved.Header.Get("Location")); err == nil && !in.Outcome.SignedIn {
		err = fmt.Errorf("not signed in: %s", in.Outcome.Detail)
	}
	return err
}
