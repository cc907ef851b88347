# Elixir requires this before it starts Mix.

defmodule Probate.Report do
  @moduledoc "The events, each written at once so that a crash loses none."
  @path Path.expand("../reports/main.jsonl", __DIR__)
  @text_length 4000

  def start do
    open = fn -> %{file: File.open!(@path, [:write, :exclusive, :raw]), lines: 0, stage: :loading} end
    {:ok, _} = Agent.start(open, name: __MODULE__)
    emit(:begin, run: System.get_env("PROBATE_RUN", ""), version: System.version())
    System.at_exit(&finish/1)
  end

  def emit(event, fields) do
    pairs = for {name, value} <- [{:event, event} | fields], value != nil, do: ~s("#{name}":#{json(name, value)})
    line = ["{", Enum.intersperse(pairs, ","), "}\n"]
    Agent.update(__MODULE__, &write(&1, line), :infinity)
  end

  def enter(stage), do: Agent.update(__MODULE__, &%{&1 | stage: stage}, :infinity)

  # Not when a suite ends, since an umbrella project runs one for each application.
  defp finish(status) do
    stage = Agent.get(__MODULE__, & &1.stage)
    # The suite starts while its files are still being compiled.
    if stage != :through and status != 0, do: emit(:unbuilt, id: "Mix stopped before it had loaded the tests")

    if stage != :running do
      Agent.update(__MODULE__, &%{write(&1, ~s({"event":"end","count":#{&1.lines}}\n)) | stage: :ended})
    end
  end

  defp write(%{stage: :ended} = state, _line), do: state

  defp write(state, line) do
    :ok = :file.write(state.file, line)
    %{state | lines: state.lines + 1}
  end

  defp json(_name, value) when is_number(value), do: to_string(value)
  defp json(:text, text), do: json(nil, String.slice(text, 0, @text_length))
  defp json(_name, value), do: [?", Enum.map(String.codepoints(to_string(value)), &escape/1), ?"]

  defp escape(<<byte>>) when byte < 32 or byte in [?", ?\\], do: ["\\u00", Base.encode16(<<byte>>)]
  defp escape(character), do: if(String.valid?(character), do: character, else: "\uFFFD")
end

defmodule Probate.Lost do
  @moduledoc "Sees an assertion fail in a process that no test is linked to, which is only logged."

  def filter(%{level: :error, msg: message}, _settings) do
    with %{message: text} <- assertion_in(message) do
      detail = "an assertion failed in a process that no test waited for"
      Probate.Report.emit(:problem, code: :ASSERTION_LOST, id: detail, text: to_string(text))
    end

    :ignore
  end

  def filter(_event, _settings), do: :ignore

  # As the reason for an exit, and so with its stack.
  defp assertion_in({%{__struct__: ExUnit.AssertionError} = error, [_ | _]}), do: error
  defp assertion_in([first | rest]), do: assertion_in(first) || assertion_in(rest)
  defp assertion_in(term) when is_tuple(term), do: assertion_in(Tuple.to_list(term))
  defp assertion_in(term) when is_map(term), do: assertion_in(Map.values(term))
  defp assertion_in(_term), do: nil
end

defmodule Probate.Formatter do
  @moduledoc "Reports each test, and any of a module's tests of which ExUnit says nothing."
  use GenServer
  import Probate.Report, only: [emit: 2, enter: 1]

  # Before an alias of the project's can add to them.
  @has_filter Enum.any?(System.argv(), &Regex.match?(~r/\A--only\b|\A--name-pattern\b|:\d+\z/, &1))

  def init(settings) do
    enter(:running)
    :logger.add_primary_filter(:probate, {&Probate.Lost.filter/2, nil})
    is_focused = :test in List.wrap(settings[:exclude]) and not @has_filter
    {:ok, %{due: %{}, is_focused: is_focused, reruns: settings[:only_test_ids] != nil}}
  end

  def handle_cast({:module_started, module}, state) do
    emit(:loaded, path: module.file)
    {:noreply, %{state | due: Enum.into(module.tests, state.due, &{id(&1), &1})}}
  end

  def handle_cast({:test_finished, test}, state) do
    case test.state do
      {:excluded, _} when state.is_focused -> emit(:focus, id: id(test))
      {:excluded, _} -> emit(:deselected, count: 1)
      outcome -> conclude(test, outcome)
    end

    {:noreply, %{state | due: Map.delete(state.due, id(test))}}
  end

  def handle_cast({:module_finished, %{state: {:failed, failures}} = module}, state) do
    emit(:error, id: inspect(module.name), text: text(failures))
    {:noreply, state}
  end

  def handle_cast({:suite_finished, _times}, state) do
    if state.reruns, do: emit(:deselected, count: map_size(state.due)), else: Enum.each(Map.values(state.due), &announce/1)
    for module <- late_modules(), test <- module.__ex_unit__().tests, do: announce(test)
    enter(:through)
    {:noreply, state}
  end

  def handle_cast(_event, state), do: {:noreply, state}

  # A module that a test defines joins a queue that nothing reads again.
  defp late_modules do
    queues = :sys.get_state(ExUnit.Server, :infinity) |> Map.take([:async_modules, :sync_modules])
    for {_name, queue} <- queues, module <- List.wrap(queue), is_atom(module), do: module
  end

  defp conclude(test, outcome) do
    {event, text} =
      case outcome do
        nil -> {:passed, nil}
        {:skipped, reason} -> {:skipped, to_string(reason)}
        {:failed, failures} -> {:failed, text(failures)}
        {:invalid, _module} -> {:failed, "its module's setup_all failed"}
      end

    emit(event, key: announce(test), ms: test.time / 1000, text: text)
  end

  defp announce(test) do
    key = to_string(System.unique_integer([:positive]))
    emit(:test, key: key, id: id(test), path: test.tags[:file], line: test.tags[:line])
    key
  end

  defp id(test), do: "#{inspect(test.module)}::#{test.name}"

  defp text(failures) do
    Enum.map_join(failures, "\n", fn {kind, reason, stack} -> Exception.format(kind, reason, stack) end)
  end
end

Probate.Report.start()
