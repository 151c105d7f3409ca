package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/home"
	"mcpconsole/internal/plain"
)

func (a *app) backupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "backup FILE", Short: "Write an encrypted copy of all data, also while the console runs", Args: cobra.ExactArgs(1),
		Long:    "Write an encrypted copy of all data, also while the console runs. - stands for stdout.\n\nThe key is not in it, and without the key it cannot be restored.",
		Example: "  console backup monday.backup",
	}
	overwrite := command.Flags().Bool("overwrite", false, "replace FILE if it exists")
	command.RunE = func(c *cobra.Command, args []string) error {
		name := args[0]
		if info, err := os.Lstat(name); name != "-" && err == nil && !info.Mode().IsRegular() {
			return fault.New(fault.Invalid, "%s is not a regular file. Give a file's name, or - for stdout.", name)
		} else if name != "-" && err == nil && !*overwrite {
			return fault.New(fault.Conflict, "%s exists. --overwrite replaces it.", name)
		}
		a.needsData = true
		backup, err := a.fetch(c.Context(), http.MethodPost, "/backup")
		if err != nil {
			return err
		}
		defer backup.Close()
		if name == "-" {
			_, err := io.Copy(a.Stdout, backup)
			return err
		}
		size, err := saveWhole(name, backup)
		if err != nil {
			return fmt.Errorf("the backup was not written to %s: %w", name, err)
		}
		return a.report(map[string]any{"file": name, "bytes": size}, nil, func() {
			a.say("Wrote %s (%s). Restoring it takes the console's key, secret.key or CONSOLE_SECRET_KEY, which is not in it.", name, humanize.IBytes(uint64(size)))
		})
	}
	return command
}

// saveWhole gives the name only to a file that is complete and on the disk. Its mode is 0600, whatever it replaces.
func saveWhole(name string, content io.Reader) (int64, error) {
	file, err := os.CreateTemp(filepath.Dir(name), ".backup-*.partial")
	if err != nil {
		return 0, err
	}
	defer os.Remove(file.Name())
	size, err := io.Copy(file, content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return 0, err
	}
	return size, os.Rename(file.Name(), name)
}

func (a *app) restoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "restore FILE", Short: "Fill an empty home folder or database from a backup", Args: cobra.ExactArgs(1),
		Long: "Fill an empty home folder, or the database at CONSOLE_DATABASE_URL, from a backup. - stands for stdin.\n\n" +
			"No console may be running. The backup's key must be in CONSOLE_SECRET_KEY, or in secret.key in the home folder.",
		Example: "  CONSOLE_SECRET_KEY=$(cat secret.key) console restore monday.backup",
	}
	overwrite := command.Flags().Bool("overwrite", false, "replace the data that is there")
	command.RunE = func(c *cobra.Command, args []string) error {
		if isRemote() {
			return fault.New(fault.Invalid, "CONSOLE_URL is set, but a restore does not go through a running console. Unset it, on the machine that has the data.")
		}
		backup := a.Stdin
		if args[0] != "-" {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			backup = file
		}
		h, err := home.Find()
		if err != nil {
			return err
		}
		done, err := a.Restore(c.Context(), h, backup, *overwrite)
		return a.report(done, err, func() {
			a.say("Restored the backup of %s (%s). Start the console with the same key.", when(done.Taken), plain.Count(done.Rows, "row"))
			if done.SetAside != "" {
				a.say("The files that it replaced are in %s.", done.SetAside)
			}
			if done.DraftLeftOut {
				a.say("Its console.json had a mistake, so the last good revision is in force. Restoring to SQLite brings the file back.")
			}
		})
	}
	return command
}
