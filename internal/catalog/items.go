package catalog

import "mcpconsole/internal/config"

// The groups.
const (
	Reference = "Reference servers"
	Vendors   = "From their vendors"
	Browsers  = "Browser automation"
)

// Groups lists the groups in the order that they are shown.
var Groups = []string{Reference, Vendors, Browsers}

const (
	project    = "Model Context Protocol project"
	repository = "github.com/modelcontextprotocol/servers"
	node       = "Node.js"
	python     = "uv"
)

type values = map[string]string

func npx(env values, args ...string) config.Entry {
	return config.Entry{Command: "npx", Args: append([]string{"-y"}, args...), Env: env}
}

func uvx(args ...string) config.Entry { return config.Entry{Command: "uvx", Args: args} }

func bearer(url string) config.Entry {
	return config.Entry{URL: url, Transport: config.StreamableHTTP, Headers: values{"Authorization": "Bearer <token>"}}
}

// shared is for a server that owns a file, which two processes would overwrite for each other.
func shared(e config.Entry) config.Entry {
	e.Sharing = config.ShareAll
	return e
}

func token(label, hint string) Field {
	return Field{ID: "token", Label: label, Hint: hint, Secret: true}
}

var gitHubToken = token("Personal access token", "Use a fine-grained token that reaches only the repositories your agents need.")

// Items is the catalog. A package that is given a credential has its version pinned.
var Items = []*Item{
	{
		ID: "filesystem", Icon: "folder", Title: "Filesystem", Summary: "Read, write and search the files in one folder.",
		Group: Reference, Publisher: project, Source: repository, Needs: node,
		Fields: []Field{{ID: "folder", Label: "Folder", Example: "~/Documents", Hint: "The server can change anything inside it, and nothing outside."}},
		entry:  npx(nil, "@modelcontextprotocol/server-filesystem", "<folder>"),
	}, {
		ID: "memory", Icon: "brain", Title: "Memory", Summary: "Keep facts between chats, as a graph in one file.",
		Group: Reference, Publisher: project, Source: repository, Needs: node,
		Fields: []Field{{ID: "file", Label: "File to keep it in", Example: "/srv/agents/memory.jsonl", Hint: "A full path. Everyone who uses the server shares this memory."}},
		entry:  shared(npx(values{"MEMORY_FILE_PATH": "<file>"}, "@modelcontextprotocol/server-memory")),
	}, {
		ID: "sequential-thinking", Icon: "list-ordered", Title: "Sequential Thinking", Summary: "Work through a problem in steps that can be revised.",
		Group: Reference, Publisher: project, Source: repository, Needs: node,
		entry: npx(nil, "@modelcontextprotocol/server-sequential-thinking"),
	}, {
		ID: "fetch", Icon: "globe", Title: "Fetch", Summary: "Get a web page as text, also from your own network.",
		Group: Reference, Publisher: project, Source: repository, Needs: python,
		entry: uvx("mcp-server-fetch"),
	}, {
		ID: "git", Icon: "git-branch", Title: "Git", Summary: "Look at the history of a repository, and commit to it.",
		Group: Reference, Publisher: project, Source: repository, Needs: python,
		Fields: []Field{{ID: "repository", Label: "Repository", Example: "~/projects/app", Hint: "The folder that holds .git."}},
		entry:  uvx("mcp-server-git", "--repository", "<repository>"),
	}, {
		ID: "time", Icon: "clock", Title: "Time", Summary: "Tell the time, and convert it between zones.",
		Group: Reference, Publisher: project, Source: repository, Needs: python,
		entry: uvx("mcp-server-time"),
	}, {
		ID: "everything", Icon: "flask-conical", Title: "Everything", Summary: "A test server that shows each feature of MCP.",
		Group: Reference, Publisher: project, Source: repository, Needs: node,
		entry: npx(nil, "@modelcontextprotocol/server-everything"),
	}, {
		ID: "github", Icon: "git-pull-request", Title: "GitHub", Summary: "Issues, pull requests and code, hosted by GitHub.",
		Group: Vendors, Publisher: "GitHub", Source: "github.com/github/github-mcp-server",
		Fields: []Field{gitHubToken},
		entry:  bearer("https://api.githubcopilot.com/mcp/"),
	}, {
		ID: "github-docker", Icon: "container", Title: "GitHub in Docker", Summary: "The same tools, from a container on this machine.",
		Group: Vendors, Publisher: "GitHub", Source: "github.com/github/github-mcp-server", Needs: "Docker",
		Fields: []Field{gitHubToken},
		entry: config.Entry{
			Command: "docker", Args: []string{"run", "-i", "--rm", "-e", "GITHUB_PERSONAL_ACCESS_TOKEN", "ghcr.io/github/github-mcp-server"},
			Env: values{"GITHUB_PERSONAL_ACCESS_TOKEN": "<token>"},
		},
	}, {
		ID: "brave-search", Icon: "search", Title: "Brave Search", Summary: "Search the web, news and images.",
		Group: Vendors, Publisher: "Brave", Source: "github.com/brave/brave-search-mcp-server", Needs: node,
		Fields: []Field{token("API key", "A key for the Brave Search API.")},
		entry:  npx(values{"BRAVE_API_KEY": "<token>"}, "@brave/brave-search-mcp-server@2.1.4"),
	}, {
		ID: "sentry", Icon: "bug", Title: "Sentry", Summary: "Look into errors, traces and releases.",
		Group: Vendors, Publisher: "Sentry", Source: "github.com/getsentry/sentry-mcp", Needs: node,
		Fields: []Field{token("Access token", "A user token from your Sentry account's settings.")},
		entry:  npx(values{"SENTRY_ACCESS_TOKEN": "<token>"}, "@sentry/mcp-server@0.39.0"),
	}, {
		ID: "notion", Icon: "notebook-text", Title: "Notion", Summary: "Search, read and edit pages and databases.",
		Group: Vendors, Publisher: "Notion", Source: "github.com/makenotion/notion-mcp-server", Needs: node,
		Fields: []Field{token("Integration token", "The server reaches only the pages that you connect to the integration.")},
		entry:  npx(values{"NOTION_TOKEN": "<token>"}, "@notionhq/notion-mcp-server@2.5.2"),
	}, {
		ID: "home-assistant", Icon: "house", Title: "Home Assistant", Summary: "Read and control the devices of your home.",
		Group: Vendors, Publisher: "Home Assistant", Source: "www.home-assistant.io/integrations/mcp_server", Needs: "its Model Context Protocol Server integration",
		Fields: []Field{
			{ID: "address", Label: "Address", Example: "http://homeassistant.local:8123"},
			token("Long-lived access token", "Make one under Security in your Home Assistant profile."),
		},
		entry: bearer("<address>/api/mcp"),
	}, {
		ID: "browser_playwright", Icon: "app-window", Title: "Playwright", Summary: "Drive a headless browser that keeps no profile.",
		Group: Browsers, Publisher: "Microsoft", Source: "github.com/microsoft/playwright-mcp", Needs: "Node.js and a Playwright browser",
		Fields: []Field{{ID: "browser", Label: "Browser", Default: "chromium", Choices: []string{"chromium", "chrome", "msedge", "firefox", "webkit"}}},
		entry:  npx(nil, "@playwright/mcp@latest", "--isolated", "--headless", "--image-responses", "omit", "--snapshot-mode", "none", "--browser", "<browser>"),
	}, {
		ID: "browser_chrome_devtools", Icon: "gauge", Title: "Chrome DevTools", Summary: "Inspect and profile pages in a Chrome of its own.",
		Group: Browsers, Publisher: "Chrome DevTools team", Source: "github.com/ChromeDevTools/chrome-devtools-mcp", Needs: "Node.js and Chrome",
		entry: npx(nil, "chrome-devtools-mcp@latest", "--isolated", "--headless"),
	},
}
