package config

import (
	"cmp"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	launchers = strings.Fields("npx bunx pnpm pnpx yarn npm dlx exec uvx uv tool run pipx python python3 py node deno bun tsx " +
		"docker podman go java dotnet cmd c mcp-remote")
	// valueFlags are launchers' options whose value is not the program.
	valueFlags = strings.Fields("-e --env --env-file -v --volume --mount --name --network -p -w -u --user --platform --entrypoint " +
		"--from --with --python --directory --project --package --registry")
	fillerWords = strings.Fields("mcp server servers modelcontextprotocol index main cli app dist build src bin www api")
	versionTail = regexp.MustCompile(`(@|==|:)[\w.^~-]*$`)
	programTail = regexp.MustCompile(`\.(exe|cmd|bat|sh|[cm]?js|ts|py|jar|dll|git)$`)
	nameWord    = regexp.MustCompile(`[\pL\d]+`)
)

// SuggestName picks the word that tells a server from others. It reads the
// masked entry, so that no secret ends up in a name.
func SuggestName(e *Entry) string {
	shown := e.Masked()
	name := nameFromURL(shown.URL)
	if shown.Command != "" {
		name = nameFromCommand(append([]string{shown.Command}, shown.Args...))
	}
	if ValidName(name) != nil {
		return "server"
	}
	return name
}

func nameFromURL(address string) string {
	u, err := url.Parse(strings.ReplaceAll(address, Mask, "x"))
	if err != nil {
		return ""
	}
	if u.Hostname() == "localhost" || net.ParseIP(u.Hostname()) != nil {
		return strings.TrimSuffix("local-"+u.Port(), "-")
	}
	labels := strings.Split(u.Hostname(), ".")
	labels = labels[:max(1, len(labels)-1)]
	if last := len(labels) - 1; last > 0 && (labels[last] == "co" || labels[last] == "com") {
		labels = labels[:last]
	}
	return lastTelling(labels)
}

func nameFromCommand(words []string) string {
	for i, word := range words {
		if strings.HasPrefix(word, "-") || holdsMask(word) || i > 0 && slices.Contains(valueFlags, words[i-1]) {
			continue
		}
		if loneURL.MatchString(word) {
			return nameFromURL(word)
		}
		word = programTail.ReplaceAllString(versionTail.ReplaceAllString(strings.ToLower(word), ""), "")
		segments := strings.Split(strings.ReplaceAll(word, `\`, "/"), "/")
		if last := segments[len(segments)-1]; !slices.Contains(launchers, last) {
			return cmp.Or(lastTelling(segments), nameWord.FindString(last))
		}
	}
	return ""
}

// lastTelling returns the last segment that says more than "mcp-server", less such words.
func lastTelling(segments []string) string {
	for _, segment := range slices.Backward(segments) {
		words := slices.DeleteFunc(nameWord.FindAllString(strings.ToLower(segment), -1), func(w string) bool {
			return slices.Contains(fillerWords, w)
		})
		if len(words) > 0 {
			return strings.Join(words, "-")
		}
	}
	return ""
}
