import { fail } from "../../diagnostics/diagnostic.ts";
import { defineCommand } from "../command.ts";
import { completions, takesFiles } from "../completions.ts";

// Each script hands over the line up to the cursor, and asks with -files whether file names fit there.
const SCRIPTS: ReadonlyMap<string, string> = new Map([
  [
    "bash",
    `_stemform() {
  local line=\${COMP_LINE:0:COMP_POINT} found
  local word=\${line##* }
  COMPREPLY=()
  while IFS= read -r found; do
    [[ $word == -*=* && $COMP_WORDBREAKS == *=* ]] && found=\${found#*=}
    case $word in
      \\'* | -*=\\'*) ;;
      \\"* | -*=\\"*) found=\${found//\\"/\\\\\\"} ;;
      *) printf -v found %q "$found" ;;
    esac
    COMPREPLY+=("$found")
  done < <(stemform completion -line="$line" 2>/dev/null)
  [[ \${#COMPREPLY[@]} == 1 && \${COMPREPLY[0]} == *= ]] && compopt -o nospace 2>/dev/null
  (( \${#COMPREPLY[@]} )) || stemform completion -files -line="$line" 2>/dev/null || compopt +o default 2>/dev/null
  return 0
}
complete -o default -F _stemform stemform`,
  ],
  [
    "zsh",
    `_stemform() {
  local -a found
  found=(\${(f)"$(stemform completion -line="\${words[1,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then
    compadd -S '' -- \${(M)found:#*=}
    compadd -- \${found:#*=}
  elif stemform completion -files -line="\${words[1,CURRENT]}" 2>/dev/null; then
    compset -P '*='
    _files
  fi
}
compdef _stemform stemform`,
  ],
  [
    "fish",
    `complete -c stemform -f -a '(stemform completion -line=(commandline -cp) 2>/dev/null)'
complete -c stemform -F -n 'stemform completion -files -line=(commandline -cp) 2>/dev/null'`,
  ],
]);

export const command = defineCommand({
  usage: "bash|zsh|fish",
  arguments: [0, 1],
  description:
    "Prints a script that completes commands, options, the addresses of the configuration's blocks, and the keys of the state's instances.",
  flags: { line: { kind: "string", value: "TEXT" }, files: { kind: "boolean" } },
  examples: [
    ["source <(stemform completion bash)", "In ~/.bashrc; the same with zsh in ~/.zshrc"],
    ["stemform completion fish | source", "In ~/.config/fish/config.fish"],
  ],
  async run(invocation): Promise<number> {
    const { flags, args, terminal } = invocation;
    if (flags.line === undefined) {
      terminal.print(SCRIPTS.get(args[0] ?? "") ?? fail("Unknown shell", "Name one: bash, zsh or fish."));
    } else if (flags.files) {
      return (await takesFiles(flags.line)) ? 0 : 1;
    } else {
      for (const word of await completions(flags.line, invocation)) terminal.print(word);
    }
    return 0;
  },
});
