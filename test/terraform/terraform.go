// Package terraform runs real Terraform, with the real AWS provider, against the
// simulator. TERRAFORM names the program and TERRAFORM_PLUGINS the provider's folder.
package terraform

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/enisweep/enisweep/internal/awssim"
)

// Installed reports whether the environment names Terraform and its provider.
func Installed() bool { return os.Getenv("TERRAFORM") != "" && os.Getenv("TERRAFORM_PLUGINS") != "" }

const provider = `provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}
`

// Workspace is a configuration and its state.
type Workspace struct {
	Dir      string
	Endpoint string // the simulator's URL
	Key      string // the access key that Terraform calls with
}

// Init writes the files into Dir and prepares it, without a download.
func (w Workspace) Init(files map[string]string) error {
	files["provider.tf"] = provider
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(w.Dir, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	_, err := w.Run("init", "-plugin-dir="+os.Getenv("TERRAFORM_PLUGINS"))
	return err
}

// Run returns what a command printed. It sees none of the user's settings or credentials.
func (w Workspace) Run(args ...string) (string, error) {
	cmd := exec.Command(os.Getenv("TERRAFORM"), args...)
	cmd.Dir = w.Dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.Dir, "CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_IN_AUTOMATION=1", "TF_CLI_ARGS=-no-color",
		"AWS_ENDPOINT_URL=" + w.Endpoint, "AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=" + awssim.Region,
		"AWS_ACCESS_KEY_ID=" + w.Key, "AWS_SECRET_ACCESS_KEY=test",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("terraform %q: %w\n%s", args, err, out)
	}
	return string(out), err
}
