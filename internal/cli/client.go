package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

// client reaches /api/v1.
type client struct {
	http       *http.Client
	url, token string
	// password, if set, takes the token's place.
	password *url.Userinfo
	// shut is set if the console is embedded in this process.
	shut func()
}

// path fills each %s of a route with an escaped name.
func path(route string, names ...string) string {
	escaped := make([]any, len(names))
	for i, name := range names {
		escaped[i] = url.PathEscape(name)
	}
	return fmt.Sprintf(route, escaped...)
}

// call makes one API request. A refusal comes back as its *fault.Error.
func call[T any](ctx context.Context, a *app, method, route string, body any) (T, error) {
	return follow[T, struct{}](ctx, a, method, route, body, nil)
}

// follow is call for long work, whose progress goes to seen.
func follow[T, P any](ctx context.Context, a *app, method, route string, body any, seen func(P)) (result T, err error) {
	response, err := a.send(ctx, method, route, body, seen != nil)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	// Work that reports its progress can still fail after its status is sent.
	mayFail := seen != nil || response.StatusCode >= http.StatusMultipleChoices
	for lines := jsontext.NewDecoder(response.Body, wire.Lenient); ; {
		line, err := lines.ReadValue()
		if err != nil {
			return result, fmt.Errorf("the console's answer (HTTP %d) could not be read: %w", response.StatusCode, err)
		}
		var failure api.Failure
		var step api.Progress[*P]
		switch {
		case mayFail && json.Unmarshal(line, &failure) == nil && failure.Error != nil:
			return result, failure.Error
		case seen != nil && json.Unmarshal(line, &step) == nil && step.Progress != nil:
			seen(*step.Progress)
		default:
			return result, json.Unmarshal(line, &result, wire.Lenient)
		}
	}
}

// fetch is call for a route that answers with a file.
func (a *app) fetch(ctx context.Context, method, route string) (io.ReadCloser, error) {
	response, err := a.send(ctx, method, route, nil, false)
	if err != nil {
		return nil, err
	} else if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	failure := api.Failure{Error: fault.New(fault.Unavailable, "The console answered HTTP %d.", response.StatusCode)}
	_ = json.UnmarshalRead(response.Body, &failure) // which puts the console's own words in place of those
	return nil, failure.Error
}

func (a *app) send(ctx context.Context, method, route string, body any, withProgress bool) (*http.Response, error) {
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	var content []byte
	if body != nil {
		content = wire.Encode(body)
	}
	request, err := http.NewRequestWithContext(ctx, method, a.client.url+"/api/v1"+route, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+a.client.token)
	if password, set := a.client.password.Password(); set {
		request.SetBasicAuth(a.client.password.Username(), password)
	}
	request.Header.Set("Content-Type", "application/json")
	if withProgress {
		request.Header.Set("Accept", api.ProgressType)
	}
	response, err := a.client.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("the console at %s does not answer: %w", a.client.url, errors.Unwrap(err))
	}
	if kind := response.Header.Get("Content-Type"); !strings.Contains(kind, "json") && kind != api.CSVType && kind != api.BackupType {
		defer response.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10))
		return nil, fmt.Errorf("%s answered HTTP %d: %s", a.client.url, response.StatusCode, plain.Gist(text))
	}
	if kind, _, _ := strings.Cut(a.client.token, "_"); response.StatusCode == http.StatusUnauthorized && otherTokens[kind] != "" {
		defer response.Body.Close()
		return nil, fault.New(fault.Unauthorized, "This command needs an API token, and was given %s. `console users token create NAME` makes one.", otherTokens[kind])
	}
	return response, nil
}

// otherTokens names, by how they start, the tokens that people give in the place of an API token.
var otherTokens = map[string]string{"mcc": "a session's", "mccnode": "a node's", "mccmetrics": "one for metrics"}
