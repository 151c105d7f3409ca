package foreign

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpconsole/internal/config"
)

// Where programs keep their settings, below the home folder and below the folder for settings.
var (
	inHome = []string{
		".openclaw/openclaw.json", ".netclaw/config/netclaw.json", ".goclaw/goclaw.json", ".claude.json", ".cursor/mcp.json",
		".codex/config.toml", ".gemini/settings.json", ".codeium/windsurf/mcp_config.json",
		".config/zed/settings.json", ".config/opencode/opencode.json", ".config/opencode/opencode.jsonc",
	}
	inSettings = []string{"Claude/claude_desktop_config.json", "Code/User/mcp.json", "Zed/settings.json"}

	projectFolders = []string{".vscode", ".cursor", ".gemini", ".codex", ".zed"}
	projectFiles   = []string{".mcp.json", "opencode.json", "opencode.jsonc"}
	claudeSettings = []string{".claude/settings.json", ".claude/settings.local.json"}
	companions     = map[string][]string{"netclaw.json": {"secrets.json"}, ".mcp.json": claudeSettings, ".claude.json": claudeSettings}
)

// UsualPlaces lists the files of this user's other programs that exist.
func UsualPlaces() (paths []string) {
	var seen []fs.FileInfo
	look := func(folder func() (string, error), names []string) {
		base, err := folder()
		for _, name := range names {
			path := filepath.Join(base, name)
			info, missing := os.Stat(path)
			if err == nil && missing == nil && !slices.ContainsFunc(seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
				seen, paths = append(seen, info), append(paths, path)
			}
		}
	}
	look(os.UserHomeDir, inHome)
	look(os.UserConfigDir, inSettings)
	return paths
}

// Load reads a file with those that belong to it.
func Load(path string) (File, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return File{}, err
	}
	file, err := load(path)
	if err != nil {
		return File{}, err
	}
	file.Project = projectOf(path)
	file.loadIncluded()
	base := strings.ToLower(filepath.Base(path))
	err = file.loadCompanions(filepath.Dir(path), companions[base], "")
	if home, homeless := os.UserHomeDir(); base == ".mcp.json" && file.Project != "" && homeless == nil {
		err = errors.Join(err, file.loadCompanions(home, claudeSettings[:1], ""))
	} else if root, broken := parse(file); base == ".claude.json" && broken == nil {
		for _, project := range children(root.Get("projects")) {
			if len(children(project.Get("mcpServers"))) > 0 {
				err = errors.Join(err, file.loadCompanions(project.Key, claudeSettings, project.Key))
			}
		}
	}
	return file, err
}

func (f *File) loadCompanions(folder string, names []string, project string) error {
	for _, name := range names {
		companion, err := load(filepath.Join(folder, name))
		if companion.Project = project; err == nil {
			f.Companions = append(f.Companions, companion)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func load(path string) (File, error) {
	data, err := config.ReadRegular(path, MaxBytes)
	if err != nil {
		return File{}, err
	}
	return NewFile(path, data)
}

// projectOf returns the project that a file belongs to, or nothing if it is the user's own.
func projectOf(path string) string {
	folder := filepath.Dir(path)
	if lists(projectFolders, filepath.Base(folder)) {
		folder = filepath.Dir(folder)
	} else if !lists(projectFiles, filepath.Base(path)) || strings.HasSuffix(folder, filepath.Join(".config", "opencode")) {
		return ""
	}
	if home, _ := os.UserHomeDir(); folder == home {
		return ""
	}
	return folder
}

// Together makes one File of several that were chosen at once.
func Together(files []File) (File, error) {
	for i, file := range files {
		rest := slices.Delete(slices.Clone(files), i, i+1)
		if !slices.ContainsFunc(rest, func(other File) bool {
			return !slices.ContainsFunc(companions[strings.ToLower(file.Name)], func(name string) bool { return strings.EqualFold(filepath.Base(name), other.Name) })
		}) {
			file.Companions = rest
			return file, nil
		}
	}
	return File{}, errors.New("choose one file, or netclaw.json with its secrets.json, or .mcp.json with its settings.json")
}
