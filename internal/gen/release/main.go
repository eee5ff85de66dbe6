// Command release makes the files of a release that GoReleaser cannot: it has no name that follows a file's
// content, and the npm package and the tests need the zip on a machine that has only Go and Node.
//
//	release notices FILE                    the licences of all that the function and the CLI link
//	release sam FILE                        template.yaml, from the same source as a release's template
//	release zip FILE BOOTSTRAP DOCUMENT...  the Lambda's zip
//	release template DIR ZIP VERSION        enisweep.yaml, and the zip under the name that it gives
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/enisweep/enisweep/internal/bundle"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "notices":
		text, err := notices()
		if err != nil {
			return err
		}
		return os.WriteFile(args[1], []byte(text), 0o644)
	case len(args) >= 3 && args[0] == "zip":
		archive, err := bundle.Zip(args[2], args[3:]...)
		if err != nil {
			return err
		}
		return os.WriteFile(args[1], archive, 0o644)
	case len(args) == 2 && args[0] == "sam":
		text, err := bundle.Template("", "")
		return errors.Join(err, os.WriteFile(args[1], []byte(text), 0o644))
	case len(args) == 4 && args[0] == "template":
		return writeTemplate(args[1], args[2], args[3])
	}
	return errors.New("usage: release (notices FILE | sam FILE | zip FILE BOOTSTRAP DOCUMENT... | template DIR ZIP VERSION)")
}

func writeTemplate(dir, zipPath, version string) error {
	archive, err := os.ReadFile(zipPath)
	if err != nil {
		return err
	}
	zipName := bundle.ZipName(archive)
	template, err := bundle.Template(zipName, version)
	if err != nil {
		return err
	}
	return errors.Join(
		os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, zipName), archive, 0o644),
		os.WriteFile(filepath.Join(dir, "enisweep.yaml"), []byte(template), 0o644),
	)
}
