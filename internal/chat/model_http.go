package chat

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"mcpconsole/internal/config"
	"mcpconsole/internal/wire"
)

// longestWait is the most that a turn waits to try again. Past it, the user is told how long.
const longestWait = 10 * time.Second

var modelClient = &retryablehttp.Client{
	// No redirect is followed, so that the key and the conversation go only where the admin said.
	HTTPClient: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	RetryMax:   2, RetryWaitMin: time.Second / 2, RetryWaitMax: longestWait,
	CheckRetry: worthRetrying, Backoff: backoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
}

func worthRetrying(ctx context.Context, response *http.Response, err error) (bool, error) {
	if err != nil {
		return retryablehttp.DefaultRetryPolicy(ctx, response, err)
	} else if response.StatusCode < http.StatusBadRequest || backoff(0, 0, 0, response) > longestWait {
		return false, nil
	} else if told, err := strconv.ParseBool(response.Header.Get("X-Should-Retry")); err == nil {
		return told, nil
	} else if response.StatusCode == http.StatusRequestTimeout || response.StatusCode == http.StatusConflict {
		return true, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, nil)
}

// backoff prefers OpenAI's finer header to Retry-After.
func backoff(least, most time.Duration, attempt int, response *http.Response) time.Duration {
	if response != nil {
		if wait, err := time.ParseDuration(response.Header.Get("Retry-After-Ms") + "ms"); err == nil {
			return wait
		}
	}
	return retryablehttp.DefaultBackoff(least, most, attempt, response)
}

// complete asks for a streamed chat completion. The caller closes the response's body.
func complete(ctx context.Context, model config.Model, req request) (*http.Response, error) {
	address, err := url.JoinPath(model.BaseURL, "chat/completions")
	if err != nil {
		return nil, err
	}
	req.Model, req.Stream = model.Name, true
	post, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, address, []byte(wire.Encode(req)))
	if err != nil {
		return nil, err
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Accept", "application/json, text/event-stream")
	if model.APIKey != "" {
		post.Header.Set("Authorization", "Bearer "+model.APIKey)
	}
	return modelClient.Do(post)
}
