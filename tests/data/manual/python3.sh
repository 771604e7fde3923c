#!/bin/sh
# Stands in for `python3 -m pytest -q`, with what pytest printed for the manual's project.
[ "$*" = "-m pytest -q" ] || exit 64
if grep -q 'sum(prices)' shop/cart.py; then
  echo '.                                                                        [100%]'
  echo '1 passed in 0.02s'
  exit 0
fi
cat <<'END'
F                                                                        [100%]
=================================== FAILURES ===================================
__________________________________ test_total __________________________________

    def test_total():
>       assert total([2, 3]) == 5
E       assert 3 == 5
E        +  where 3 = total([2, 3])

tests/test_cart.py:5: AssertionError
=========================== short test summary info ============================
FAILED tests/test_cart.py::test_total - assert 3 == 5
1 failed in 0.11s
END
exit 1
