package chat

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

const (
	// silence is how long a model may send nothing. A local one can take minutes to load.
	silence = 5 * time.Minute
	// maxCalls bounds the calls of one reply.
	maxCalls = 128
)

// modelClient follows no redirect, so that the key and the conversation go only where the admin said.
var modelClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// answer is a reply as it builds up from a stream.
type answer struct {
	text    strings.Builder
	calls   []*Call
	byIndex map[int64]*Call
	size    int
	finish  string
}

// ask makes one request of the model, and calls grown with the text so far.
func ask(ctx context.Context, model config.Model, req request, grown func(text string)) (*answer, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	quiet := time.AfterFunc(silence, func() { cancel(fault.New(fault.Unavailable, "The model sent nothing for %s.", silence)) })
	defer quiet.Stop()

	req.Model = model.Name
	// Unlike openai.NewClient, this reads no OPENAI_API_KEY to send to someone else's endpoint.
	service := openai.NewChatCompletionService(option.WithBaseURL(model.BaseURL), option.WithAPIKey(model.APIKey),
		option.WithHTTPClient(modelClient), option.WithMaxRetryDelay(10*time.Second))
	var response *http.Response
	stream := service.NewStreaming(ctx, openai.ChatCompletionNewParams{},
		option.WithRequestBody("application/json", []byte(wire.Encode(req))), option.WithResponseInto(&response))
	defer stream.Close()
	a := &answer{byIndex: map[int64]*Call{}}
	for stream.Next() {
		quiet.Reset(silence)
		if choices := stream.Current().Choices; len(choices) > 0 && a.add(choices[0]) {
			grown(a.text.String())
		}
		if a.size > maxText || len(a.calls) > maxCalls {
			return nil, fault.New(fault.Limit, "The reply passed the limit of %d MB or %d calls, and was cut off.", maxText>>20, maxCalls)
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case response != nil && response.StatusCode != http.StatusOK:
		return nil, refusalOf(response)
	case stream.Err() == nil && a.size == 0 && a.finish == "":
		return nil, fault.New(fault.Unavailable, "The endpoint answered, but not with a streamed chat completion. Check its URL, which usually ends in /v1.")
	}
	return a, stream.Err()
}

// add takes in one chunk, and reports whether the text grew.
func (a *answer) add(choice openai.ChatCompletionChunkChoice) bool {
	text := choice.Delta.Content + choice.Delta.Refusal
	a.text.WriteString(text)
	a.size, a.finish = a.size+len(text), cmp.Or(choice.FinishReason, a.finish)
	for _, delta := range choice.Delta.ToolCalls {
		call := a.byIndex[delta.Index]
		// Some endpoints give every call the same index, and tell them apart by id.
		if call == nil || delta.ID != "" && call.ID != "" && delta.ID != call.ID {
			call = &Call{}
			a.byIndex[delta.Index], a.calls = call, append(a.calls, call)
		}
		call.ID, call.Name = cmp.Or(call.ID, delta.ID), cmp.Or(call.Name, delta.Function.Name)
		call.Arguments += delta.Function.Arguments
		if extra := wire.Open(wire.Raw(delta.RawJSON())).Get("extra_content"); extra != nil {
			call.Extra = extra
		}
		a.size += len(delta.Function.Name) + len(delta.Function.Arguments)
	}
	return text != ""
}

// shortfall says why an answer is not whole. Its calls must not run then.
func (a *answer) shortfall() error {
	switch {
	case a.finish == "":
		return fault.New(fault.Unavailable, "The model's stream ended before the reply was finished.")
	case a.finish == "length":
		return fault.New(fault.Limit, "The reply was cut off, as the model reached its output limit or its context is full.")
	case a.finish == "content_filter":
		return fault.New(fault.Forbidden, "The provider's content filter ended the reply.")
	case a.size == 0:
		return fault.New(fault.Unavailable, "The model's reply was empty.")
	}
	return nil
}

// Trial is the outcome of a connection test that worked.
type Trial struct {
	Reply  string `json:"reply"`
	TookMs int64  `json:"tookMs"`
}

// TestModel sends one short message to a model that need not be saved. It
// offers a tool, so that a model which takes none fails here and not in a chat.
func (s *Service) TestModel(ctx context.Context, actor auth.User, draft config.Model) (Trial, error) {
	model, err := s.gateway.DraftModel(actor, draft)
	if err != nil {
		return Trial{}, err
	}
	began := time.Now()
	req := request{Messages: []messageParam{{Role: "user", Content: "This is a connection test. Use no tool, and reply with one word."}}, Tools: []toolParam{readOnTool}}
	a, err := ask(ctx, model, req, func(string) {})
	if err == nil {
		err = a.shortfall()
	}
	if err != nil {
		return Trial{}, fault.New(fault.Unavailable, "%s", plain.Line(s.gateway.Redact(explain(err, 0).Error()), 1000))
	}
	return Trial{plain.Line(s.gateway.Redact(a.text.String()), 200), time.Since(began).Milliseconds()}, nil
}
