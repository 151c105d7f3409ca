package views

import "github.com/a-h/templ"

// Every Datastar attribute is made here. The expressions are constants: URLs
// and values come from ordinary attributes, so no text can become code.

// Posts makes a form post by Datastar, to its action or its button's
// formaction. The form needs an id. Datastar would otherwise send a request
// again after a network error, or when its tab is shown again.
func Posts() templ.Attributes {
	return templ.Attributes{
		"method":         "post",
		"data-on-submit": "ui.submit(evt, (url, abort) => @post(url, {abort, contentType: 'form', openWhenHidden: true, retryMaxCount: 0}))",
	}
}

func opensStream() templ.Attributes {
	return templ.Attributes{
		"data-on-load": "ui.stream((url, abort) => @get(url, {abort, retryMaxCount: Infinity, retryInterval: 500, retryMaxWaitMs: 2000}))",
	}
}
