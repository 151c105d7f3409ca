package chat

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/openai/openai-go/v3/packages/ssestream"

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
	maxCalls   = 128
	maxThought = 8 * maxText
	// maxStream has room for the longest reply in events of one token.
	maxStream = 128 << 20
)

// answer is a reply as it builds up from a stream.
type answer struct {
	text    strings.Builder
	calls   []*Call
	byIndex map[int64]*Call
	size    int
	finish  string
	thought thought
}

// ask makes one request of the model, and calls grown with the text so far.
func ask(ctx context.Context, model config.Model, req request, grown func(text string)) (*answer, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	quiet := time.AfterFunc(silence, func() { cancel(fault.New(fault.Unavailable, "The model sent nothing for %s.", silence)) })
	defer quiet.Stop()

	a := &answer{byIndex: map[int64]*Call{}}
	response, err := complete(ctx, model, req)
	if err == nil {
		defer response.Body.Close()
		err = a.read(response, func(grew bool) {
			if quiet.Reset(silence); grew {
				grown(a.text.String())
			}
		})
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return a, err
}

// choice is what a chunk of the stream says about the reply.
type choice struct {
	FinishReason string `json:"finish_reason"`
	Delta        struct {
		Content string `json:"content"`
		Refusal string `json:"refusal"`
		Reasoning
		ToolCalls []struct {
			Index int64  `json:"index"`
			ID    string `json:"id"`
			// Function's arguments are a piece of JSON text, or from some endpoints the whole object.
			Function struct {
				Name      string   `json:"name"`
				Arguments wire.Raw `json:"arguments"`
			} `json:"function"`
			Extra wire.Raw `json:"extra_content"`
		} `json:"tool_calls"`
	} `json:"delta"`
}

// read takes in a response to its end, and calls heard after each chunk.
func (a *answer) read(response *http.Response, heard func(grew bool)) error {
	if response.StatusCode != http.StatusOK {
		return refusalOf(response)
	}
	body := &io.LimitedReader{R: response.Body, N: maxStream + 1}
	// Some endpoints leave out the blank line after their last event.
	events := &http.Response{Body: io.NopCloser(io.MultiReader(body, strings.NewReader("\n\n")))}
	// Events mode leaves errors to the loop, as the library takes "error": null for one.
	stream := ssestream.NewStream[wire.Raw](ssestream.NewDecoder(events), nil).WithEventsMode()
	for a.size <= maxText && a.thought.size <= maxThought && len(a.calls) <= maxCalls {
		if !stream.Next() {
			if body.N == 0 {
				return fault.New(fault.Limit, "The model's stream passed the limit of %d MB, and was cut off.", maxStream>>20)
			}
			if stream.Err() == nil && a.size == 0 && a.finish == "" {
				return fault.New(fault.Unavailable, "The endpoint answered, but not with a streamed chat completion. Check its URL, which usually ends in /v1.")
			} else if !errors.Is(stream.Err(), bufio.ErrTooLong) {
				return stream.Err()
			}
			break
		}
		var chunk struct {
			Choices []choice `json:"choices"`
			Error   wire.Raw `json:"error"`
		}
		if err := json.Unmarshal(stream.Current(), &chunk, wire.Lenient); err != nil {
			return err
		} else if !wire.IsNull(chunk.Error) {
			return readRefusal(stream.Current())
		}
		heard(len(chunk.Choices) > 0 && a.add(chunk.Choices[0]))
	}
	if a.thought.size > maxThought {
		return fault.New(fault.Limit, "The model's reasoning passed the limit of %d MB, and was cut off.", maxThought>>20)
	}
	return fault.New(fault.Limit, "The reply passed the limit of %d MB or %d calls, and was cut off.", maxText>>20, maxCalls)
}

// add takes in one chunk, and reports whether the text grew.
func (a *answer) add(choice choice) bool {
	text := choice.Delta.Content + choice.Delta.Refusal
	a.text.WriteString(text)
	a.size, a.finish = a.size+len(text), cmp.Or(choice.FinishReason, a.finish)
	a.thought.add(choice.Delta.Reasoning)
	for _, delta := range choice.Delta.ToolCalls {
		call := a.byIndex[delta.Index]
		if call == nil || call.endsBefore(delta.ID, delta.Function.Name) {
			call = &Call{}
			a.byIndex[delta.Index], a.calls = call, append(a.calls, call)
		}
		call.ID, call.Name = cmp.Or(call.ID, delta.ID), cmp.Or(call.Name, delta.Function.Name)
		arguments := wire.Text(delta.Function.Arguments)
		if delta.Function.Arguments.Kind() == '{' {
			arguments = string(delta.Function.Arguments)
		}
		if call.Arguments += arguments; !wire.IsNull(delta.Extra) {
			call.Extra = delta.Extra
		}
		a.size += len(delta.Function.Name) + len(arguments)
	}
	return text != ""
}

// endsBefore reports whether a piece with this call's index begins another call.
// Some endpoints give all calls one index, and Gemini may give them no id either.
func (c *Call) endsBefore(id, name string) bool {
	if id != "" && c.ID != "" {
		return id != c.ID
	}
	return name != "" && c.Name != "" && wire.Raw(c.Arguments).IsValid()
}

// shortfall says why an answer is not whole. Its calls must not run then.
func (a *answer) shortfall() error {
	switch {
	case a.finish == "":
		return fault.New(fault.Unavailable, "The model's stream ended before the reply was finished.")
	case a.finish == "length":
		return fault.New(fault.Limit, "The reply was cut off, as the model reached its output limit or its context is full.")
	case strings.HasPrefix(a.finish, "content_filter"):
		return fault.New(fault.Forbidden, "The provider's content filter ended the reply.")
	case a.finish == "error", a.finish == "abort", strings.HasPrefix(a.finish, "function_call_filter"): // OpenRouter, vLLM, Gemini
		return fault.New(fault.Unavailable, "The endpoint gave up on the reply. It said: %s", a.finish)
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
		return Trial{}, fault.New(fault.Unavailable, "%s", plain.Line(s.gateway.Redact(explain(err, 0, checkFromTest).Error()), 1000))
	}
	return Trial{plain.Line(s.gateway.Redact(a.text.String()), 200), time.Since(began).Milliseconds()}, nil
}
