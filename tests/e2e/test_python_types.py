"""A game module's types, functions and operators, from Python."""

import copy
import itertools
import operator
import re

import pytest
from harness import BUILD, ROOT, game
from python_package import troupe

abacus = troupe.load(game("abacus"))
Bead, Frame, Number, Wood = abacus.Bead, abacus.Frame, abacus.MyPythonMathStruct, abacus.Wood
Vec3, Rotation = troupe.Vec3, troupe.Rotation


def masked(value):
    return re.sub("0x[0-9A-F]{16}", "ADDRESS", str(value))


def test_the_worked_example_prints_its_transcript():
    a = before = Number(3)
    assert masked(a) == "<Struct 'MyPythonMathStruct' (ADDRESS) {value: 3}>"
    assert (not a) is False
    a += 3
    assert masked(a) == "<Struct 'MyPythonMathStruct' (ADDRESS) {value: 6}>" and a is before
    assert masked(-a) == "<Struct 'MyPythonMathStruct' (ADDRESS) {value: -6}>" and a.value == 6
    assert isinstance(a, troupe.StructBase) and a.has_value() and not Number().has_value()


@pytest.mark.parametrize("name", "add sub mul truediv mod and or xor rshift lshift".split())
def test_each_computing_operator_has_a_plain_and_an_assigning_form(name):
    expected = int(getattr(operator, f"__{name}__")(45, 3))
    bead = alias = Bead(45)
    assert getattr(operator, f"__{name}__")(bead, 3).n == expected and bead.n == 45
    assert getattr(operator, f"__i{name}__")(bead, 3) is alias and alias.n == expected


@pytest.mark.parametrize("name", "eq ne lt le gt ge".split())
def test_each_comparison_works_from_either_side(name):
    compare = getattr(operator, name)
    for n in (4, 5, 6):
        assert compare(Bead(5), n) is compare(5, n) and compare(n, Bead(5)) is compare(n, 5)


def test_unary_operators_and_inequality_come_from_the_games_functions():
    assert Bead(3) and not Bead(2) and (-Bead(2)).n == -2
    assert Number(2) == Number(-2) and not Number(2) != Number(-2) and Number(2) != Number(3)
    assert Number(2) != "2" and Bead(2) == Bead(2) and Bead(2) != Bead(3)


def test_overloads_are_chosen_by_operand_and_only_commuting_operators_reflect():
    assert (Number(1) + 2).value == (2 + Number(1)).value == 3
    assert Number(1) + 2.0 == 201 and Number(0) + 2**40 == 100 * 2**40
    assert "Adds a whole number" in Number.__add__.__doc__ and "number: float) -> float" in Number.__add__.__doc__
    for wrong in (lambda: Number() + "1", lambda: Number() + True, lambda: 3 - Bead(1), lambda: Number() * 2):
        with pytest.raises(TypeError):
            wrong()


def test_a_function_that_is_spelt_as_a_property_stays_within_reach():
    till = abacus.Till(total=7)
    assert till.total == 7 and till.total_(2) == 9


def test_an_assigning_operator_reaches_into_a_member():
    frame = Frame(beads=[Bead(1)])
    frame.beads[0] += 2
    frame.corner += Vec3(1, 0, 0)
    frame.corner.y = 5
    assert (frame.beads, frame.corner) == ([Bead(3)], Vec3(1, 5, 0))


def test_functions_take_defaults_and_keywords_and_return_their_outputs():
    number = Number(3)
    assert number.grow() is None and number.grow(factor=10) is None and number.value == 60
    assert abacus.Sums.grow(number).value == 120 and number.value == 60
    assert abacus.Sums.split(42) == (False, 4, 2)
    with pytest.raises(ValueError, match="factor: 11 is out of range"):
        number.grow(11)
    with pytest.raises(TypeError, match="needs the argument number"):
        abacus.Sums.split()


def test_vectors_and_rotations_get_their_operators_from_reflection():
    x, y = Vec3(1, 0, 0), Vec3(y=1)
    assert abacus.Vec3 is Vec3 and x ^ y == Vec3(z=1) and x | y == 0 and not Vec3()
    assert 2 * (x + y) / 4 - y * Vec3(9, 0.5, 9) == Vec3(0.5, 0, 0) and Vec3(3, 4, 0).length() == 5
    assert (Rotation(yaw=90) * x).distance(y) < 1e-6
    assert (Rotation(yaw=30) * Rotation(yaw=15)).yaw == pytest.approx(45) and Rotation(yaw=30) * 2 == Rotation(yaw=60)


def test_every_kind_of_value_survives_a_trip_through_c():
    frame = Frame(Wood.WOOD_OAK, 1.5, 255, 2**64 - 1, True, "Zoë", "Kyoto", Vec3(1, 2, 3), [-1, 2], [Bead(7)],
                  {"b": 2, "a": 1}, [3, 1, 3])
    echo = frame.echo()
    assert echo == frame != Frame() and echo.wood is Wood.WOOD_OAK and echo.from_ == "Kyoto"
    assert list(echo.digits) == ["b", "a"] and list(echo.marks) == [3, 1] and Frame().wood is Wood.WOOD_ASH


def test_structs_are_values_with_properties_by_either_name():
    corner, frame = Vec3(), Frame()
    frame.corner = corner
    corner.x = 1
    twin = copy.copy(frame)
    twin.marks.add(1)
    frame.set_property("isOld", True)
    assert frame.corner.x == 0 and not frame.marks and frame.get_property("is_old") is True
    with pytest.raises(AttributeError, match="did you mean maker"):
        frame.get_property("makr")
    with pytest.raises(AttributeError):
        frame.makr = "x"
    assert "My Python Math Struct" in Number.__doc__ and "value (int): [Read-Write] What it holds." in Number.__doc__


@pytest.mark.parametrize("name, value, error", [
    ("rods", "1", TypeError), ("rods", 1.0, TypeError), ("rods", True, TypeError), ("is_old", 1, TypeError),
    ("maker", b"x", TypeError), ("corner", (1, 2, 3), TypeError), ("beads", [1], TypeError), ("marks", "1", TypeError),
    ("digits", {1: 1}, TypeError), ("wood", abacus.Dormancy.AWAKE, TypeError), ("width", None, TypeError),
    ("rods", 256, ValueError), ("rods", -1, ValueError), ("serial", -1, ValueError), ("serial", 2**64, ValueError),
    ("width", 601, ValueError), ("width", float("nan"), ValueError), ("width", 10**400, ValueError),
    ("wood", 1, ValueError), ("feet", [1], ValueError), ("digits", {"a": 10}, ValueError),
    ("maker", "a\0b", ValueError), ("maker", "\ud800", ValueError),
], ids=lambda value: ascii(value)[:12])
def test_a_bad_value_is_refused_by_name_and_changes_nothing(name, value, error):
    frame = Frame()
    with pytest.raises(error, match=f"Frame.{name}"):
        setattr(frame, name, value)
    assert frame == Frame()


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copied_object_shares_nothing(duplicate):
    clerk = abacus.Clerk(secret=1)
    twin = duplicate(clerk)
    twin.secret += 1
    twin.frame.marks.add(5)
    assert (clerk.secret, twin.secret, clerk.frame) == (1, 2, Frame())


def test_an_error_in_a_container_names_the_item():
    with pytest.raises(TypeError, match=r"^Frame.marks\[1\]: expected int\d+, not str"):
        Frame(marks=[1, "2"])
    with pytest.raises(ValueError, match=r"^Frame.digits\['b'\]: 10 is out of range"):
        Frame(digits={"a": 1, "b": 10})


def test_containers_check_what_is_put_in_them():
    frame = Frame()
    for error, change in [(TypeError, lambda: frame.beads.append(1)), (ValueError, lambda: frame.feet.append(1)),
                          (ValueError, lambda: frame.digits.update(a=10)), (TypeError, lambda: frame.marks.add("1"))]:
        with pytest.raises(error):
            change()
    assert frame == Frame() and "1" not in frame.marks and frame.digits.get(1) is None


def test_an_object_outside_any_world_runs_its_functions_here():
    till = abacus.Till()
    assert (till.ring_up(3), till.ring_up(price=4), till.properties()) == (8, 12, {"total": 12, "sales": 2})
    with pytest.raises(AttributeError, match="read-only"):
        till.sales = 0
    assert issubclass(abacus.Clerk, abacus.Actor) and abacus.Office().default_pawn_class is abacus.Clerk


def test_a_games_names_win_over_the_packages():
    color = copy.deepcopy(abacus.Color(3, troupe.Color(r=1)))
    assert (color.copy, color.paint.r, abacus.tr_color) == (3, 1, troupe.Color)


@pytest.mark.skipif(BUILD != ROOT / "build", reason="the sanitizer stops the process first")
def test_dividing_by_zero_in_c_is_an_exception():
    for _ in range(2):
        with pytest.raises(ZeroDivisionError, match="Bead.Divide"):
            Bead(1) / 0


def test_no_function_of_the_engine_can_be_made_to_crash():
    arena = troupe.load(game("arena"))
    samples = [None, 0, -1, 2**31 - 1, 1e30, "", "x", True, Vec3(), Rotation(), [], arena.Fighter(), arena.Fighter]
    calls = 0
    for cls in {each for each in vars(arena).values() if isinstance(each, type)}:
        holder = cls() if issubclass(cls, troupe.Object) else cls
        for name, function in vars(cls).items():
            if isinstance(function, troupe.functions.Function):
                choices = [[each for each in samples if param.codec.fit(each)] for param in function.inputs]
                for args in itertools.islice(itertools.product(*choices), 30):
                    try:
                        getattr(holder, name)(*args)
                        calls += 1
                    except (troupe.Error, TypeError, ValueError):
                        pass
    assert calls > 500
    with pytest.raises(troupe.Error, match="runs only in a server"):
        arena.Fighter().fire()


def test_a_file_that_is_no_game_is_named(tmp_path):
    (tmp_path / "notes.so").write_text("notes")
    for name, cause in (("notes.so", "not a shared object"), ("absent.so", "No such file")):
        with pytest.raises(troupe.LoadError, match=f"{name}.*{cause}"):
            troupe.load(tmp_path / name)
