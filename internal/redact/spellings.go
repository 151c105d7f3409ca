package redact

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// spellings lists how a server may repeat secrets: line by line, in a URL, in
// a page, in JSON as the common libraries write it, or within base64.
func spellings(secrets ...string) (forms []string) {
	for _, secret := range secrets {
		inJSON, _ := json.Marshal(secret) // a string always encodes
		inASCII := inside(strconv.QuoteToASCII(secret))
		forms = append(append(forms, strings.Split(secret, "\n")...),
			url.QueryEscape(secret), url.PathEscape(secret), strings.ReplaceAll(url.QueryEscape(secret), "+", "%20"), html.EscapeString(secret),
			inside(strconv.Quote(secret)), inside(string(inJSON)), inASCII, strings.ReplaceAll(inASCII, "/", `\/`))
		if len(secret) >= minLength {
			forms = append(forms, withinBase64(secret)...)
		}
	}
	for i, form := range forms {
		forms[i] = strings.TrimSpace(form)
	}
	return slices.DeleteFunc(forms, func(form string) bool { return len(form) < minLength })
}

func inside(quoted string) string { return quoted[1 : len(quoted)-1] }

// withinBase64 returns the characters that the secret alone settles, for each
// place that it can have in a group of three bytes. A Basic credential has it after a name.
func withinBase64(secret string) (forms []string) {
	for before := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, before), secret...))
		forms = append(forms, encoded[(before*8+5)/6:(before+len(secret))*8/6])
	}
	return forms
}
