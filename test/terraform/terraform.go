// Package terraform runs real Terraform and OpenTofu, with the real AWS provider, against the simulator.
// TERRAFORM and OPENTOFU name the programs, and TERRAFORM_PLUGINS the provider's folder.
package terraform

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/awssim"
)

// Installed reports whether the environment names the programs and their provider.
func Installed() bool {
	return os.Getenv("TERRAFORM") != "" && os.Getenv("OPENTOFU") != "" && os.Getenv("TERRAFORM_PLUGINS") != ""
}

// OpenTofu would look for the provider under its own registry's name.
const provider = `terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  access_key                  = "` + awssim.AdminKey + `"
  secret_key                  = "test"
}
`

// Workspace is a configuration and its state. The provider is the simulator's administrator, and
// enisweep, which has the environment's credentials, is not. So only enisweep's writes are judged.
type Workspace struct {
	Dir      string
	Endpoint string // the simulator's URL
	Program  string // if not Terraform
}

// Init writes the files into Dir and prepares it, without a download.
func (w Workspace) Init(files map[string]string) error {
	files["provider.tf"] = provider
	if strings.Contains(files["main.tf"], "required_providers") {
		_, files["provider.tf"], _ = strings.Cut(provider, "\n\n")
	}
	for name, content := range files {
		path := filepath.Join(w.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	_, err := w.Run("init", "-plugin-dir="+os.Getenv("TERRAFORM_PLUGINS"))
	return err
}

// Command returns a command that sees none of the user's settings or credentials. It is run by the wrapper, if there is one.
func (w Workspace) Command(wrapper []string, args ...string) *exec.Cmd {
	args = slices.Concat(wrapper, []string{cmp.Or(w.Program, os.Getenv("TERRAFORM"))}, args)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = w.Dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.Dir, "CHECKPOINT_DISABLE=1",
		"AWS_ENDPOINT_URL=" + w.Endpoint, "AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=" + awssim.Region,
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
	}
	return cmd
}

// Run returns what a command printed, without colour.
func (w Workspace) Run(args ...string) (string, error) {
	cmd := w.Command(nil, args...)
	cmd.Env = append(cmd.Env, "TF_INPUT=0", "TF_CLI_ARGS=-no-color")
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%q: %w\n%s", cmd.Args, err, out)
	}
	return string(out), err
}

// Resource is an instance in a state that is written by hand, since the simulator creates little over the wire.
type Resource struct {
	Address    string // with no module and no key
	Key        any    // of for_each or count
	Attributes map[string]any
	DependsOn  []string
	Deposed    string
}

// State returns the content of a state file.
func State(resources ...Resource) string {
	var blocks []map[string]any
	byAddress := map[string]map[string]any{}
	for _, r := range resources {
		resourceType, name, _ := strings.Cut(r.Address, ".")
		block := byAddress[r.Address]
		if block == nil {
			block = map[string]any{"mode": "managed", "type": resourceType, "name": name, "instances": []any{}}
			block["provider"] = `provider["registry.terraform.io/hashicorp/aws"]`
			byAddress[r.Address], blocks = block, append(blocks, block)
		}
		instance := map[string]any{"schema_version": schemaVersions[resourceType], "attributes": r.Attributes, "dependencies": r.DependsOn}
		if r.Key != nil {
			instance["index_key"] = r.Key
		}
		if r.Deposed != "" {
			instance["deposed"], instance["create_before_destroy"] = r.Deposed, true
		}
		block["instances"] = append(block["instances"].([]any), instance)
	}
	encoded, _ := json.Marshal(map[string]any{"version": 4, "serial": 1, "lineage": "test", "resources": blocks}) // it is plain data
	return string(encoded)
}

var schemaVersions = map[string]int{
	"aws_vpc": 1, "aws_subnet": 1, "aws_security_group": 1, "aws_security_group_rule": 2,
	"aws_default_vpc": 1, "aws_default_subnet": 1, "aws_default_security_group": 1,
}

// InAccount returns the attributes that the provider gives a part of a network.
func InAccount(id, vpc string) map[string]any {
	kind, _, _ := strings.Cut(id, "-")
	attributes := map[string]any{
		"id": id, "owner_id": awssim.Account, "region": awssim.Region, "tags": map[string]any{"password": awssim.StateSecret},
		"arn": "arn:aws:ec2:" + awssim.Region + ":" + awssim.Account + ":" + kind + "/" + id,
	}
	if vpc != "" {
		attributes["vpc_id"] = vpc
	}
	return attributes
}

// Network is a VPC with a subnet, a security group and an internet gateway.
type Network struct{ VPC, Subnet, Group, Gateway string }

// AddNetwork makes one.
func AddNetwork(w *awssim.World) Network {
	vpc := w.AddVPC()
	group := w.AddGroup(awssim.Group{VPC: vpc, Name: "nodes", Description: "Managed by Terraform"})
	return Network{vpc, w.AddSubnet(vpc), group, w.AddVPCDependency(awssim.InternetGateway, vpc)}
}

// Resources returns its resources, each named main.
func (n Network) Resources() []Resource {
	inVPC := []string{"aws_vpc.main"}
	return []Resource{
		{Address: "aws_vpc.main", Attributes: InAccount(n.VPC, "")},
		{Address: "aws_subnet.main", Attributes: InAccount(n.Subnet, n.VPC), DependsOn: inVPC},
		{Address: "aws_security_group.main", Attributes: InAccount(n.Group, n.VPC), DependsOn: inVPC},
		{Address: "aws_internet_gateway.main", Attributes: InAccount(n.Gateway, n.VPC), DependsOn: inVPC},
	}
}
