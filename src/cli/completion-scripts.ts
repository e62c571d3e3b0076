// What each shell is given once. All of them ask the command itself, so a script never goes out of date.
// It answers with a word, a tab and a description on each line, and with nothing where a path is wanted.
export const SCRIPTS = {
  bash: String.raw`_kimi_asr() {
  local word rest
  COMPREPLY=()
  while IFS=$'\t' read -r word rest; do COMPREPLY+=("$word"); done < <(
    kimi-asr completion --word="$2" -- "${'${COMP_WORDS[@]:1:COMP_CWORD-1}'}" 2>/dev/null)
}
complete -o default -F _kimi_asr kimi-asr`,

  zsh: String.raw`#compdef kimi-asr
_kimi_asr() {
  local -a found
  local word about
  kimi-asr completion --word="$words[CURRENT]" -- "${'${(@Q)words[2,CURRENT-1]}'}" 2>/dev/null |
    while IFS=$'\t' read -r word about; do found+=("$word:$about"); done
  if (( $#found )); then _describe -V kimi-asr found; else compset -P '--*='; _files; fi
}
if [[ $funcstack[1] == _kimi-asr ]]; then _kimi_asr; else compdef _kimi_asr kimi-asr; fi`,

  fish: String.raw`function __kimi_asr
    set -l word (commandline -ct)
    set -l found (kimi-asr completion "--word=$word" -- (commandline -opc)[2..] 2>/dev/null)
    if set -q found[1]; printf '%s\n' $found; else; complete -C "__kimi_asr_path $word"; end
end
complete -c kimi-asr -f -k -a '(__kimi_asr)'`,

  powershell: String.raw`Register-ArgumentCompleter -Native -CommandName kimi-asr -ScriptBlock {
  param($word, $line, $cursor)
  $before = @($line.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor } |
    ForEach-Object { if ($_.Value -is [string]) { $_.Value } else { $_.Extent.Text } })
  kimi-asr completion "--word=$word" '--' @before 2>$null | ForEach-Object {
    $found, $about = $_.Split([char]9)
    [System.Management.Automation.CompletionResult]::new($found, $found, 'ParameterValue', "$about ")
  }
}`,
};
